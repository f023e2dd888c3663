#include "feeds/io/sorter/sorter.hpp"

#include <algorithm>
#include <exception>
#include <optional>

#include "feeds/io/sorter/record_types.hpp"
#include "feeds/io/sorter/whole_sort.hpp"
#include "feeds/io/sorter/window.hpp"

namespace tapeline::feeds {
namespace {

// Follows a plan: through a window, a whole sort, or the first and then the second.
template <class Type>
class PlannedSorter final : public Sorter<typename Type::Record> {
 public:
  using Record = Type::Record;
  using Batch = Sorter<Record>::Batch;

  PlannedSorter(RecordReader<Record>& reader, auto type_argument, SortPlan plan, SortSpace& space)
      : reader_(&reader),
        space_(&space),
        type_(type_argument),
        only_checks_(plan == SortPlan::check_window),
        sorts_whole_(plan == SortPlan::whole) {
    if (sorts_whole_) {
      whole_.emplace(reader, type_, space);
    } else {
      window_.emplace(reader, type_, WindowSize(space.share(), plan == SortPlan::wide_window));
    }
  }

  Batch take(std::size_t most) override {
    if (failure_) [[unlikely]] {
      std::rethrow_exception(failure_);
    }
    try {
      const Batch batch = take_by_plan(most);
      if (batch.flow == Flow::end) {
        free_memory();
      }
      return batch;
    } catch (...) {
      failure_ = std::current_exception();
      free_memory();
      throw;
    }
  }

  [[nodiscard]] bool sorts_whole() const noexcept override { return sorts_whole_; }

 private:
  Batch take_by_plan(std::size_t most) {
    if (window_) {
      const Batch batch = window_->take(most);
      if (!window_->gave_up()) [[likely]] {
        return batch;
      }
      turn_to_whole();
    }
    return whole_ ? whole_->take(most) : Batch{{}, Flow::end};
  }

  void turn_to_whole() {
    sorts_whole_ = true;
    if (!only_checks_) {
      whole_.emplace(*reader_, type_, *space_);
      for (const std::span<const Record> records : window_->contents()) {
        whole_->store(records);
      }
    }
    window_.reset();
  }

  void free_memory() noexcept {
    window_.reset();
    whole_.reset();
  }

  RecordReader<Record>* reader_;
  SortSpace* space_;
  Type type_;  // Before the two below, whose rows may lie in its blocks.
  std::optional<Window<Type>> window_;
  std::optional<WholeSort<Type>> whole_;
  std::exception_ptr failure_;
  bool only_checks_;
  bool sorts_whole_;
};

}  // namespace

std::unique_ptr<Sorter<Row>> make_sorter(RecordReader<Row>& reader, SortPlan plan,
                                         SortSpace& space) {
  const std::size_t block_size =
      std::min(space.working_memory() / 8, BlockPool::default_block_size);
  return std::make_unique<PlannedSorter<RowType>>(reader, block_size, plan, space);
}

std::unique_ptr<Sorter<Trade>> make_sorter(RecordReader<Trade>& reader, std::int64_t Trade::* key,
                                           SortPlan plan, SortSpace& space) {
  return std::make_unique<PlannedSorter<TradeType>>(reader, key, plan, space);
}

}  // namespace tapeline::feeds
