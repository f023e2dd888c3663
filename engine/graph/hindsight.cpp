#include "engine/graph/hindsight.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "feeds/io/sorter/spill_file.hpp"

namespace tapeline::engine {
namespace {

class Hindsight final : public Operator<Trade, Trade> {
 public:
  Hindsight(std::shared_ptr<Busts> busts, std::filesystem::path directory)
      : busts_(std::move(busts)), file_(std::move(directory)) {}

  void open(const Context& context) override {
    newest_.reserve(block_size);
    unmatched_ = &context.counter("unmatched");
  }

  std::size_t push(std::size_t /*input*/, std::span<const Item<Trade>> batch,
                   Output<Trade>& /*output*/) override {
    for (const Item<Trade>& item : batch) {
      hold(item.value);
    }
    return batch.size();
  }
  bool control(std::size_t /*input*/, const Item<Trade>& record,
               Output<Trade>& /*output*/) override {
    hold(record.value);
    return true;
  }
  bool progress(std::size_t /*input*/, Mark /*mark*/, Output<Trade>& /*output*/) override {
    return true;
  }

  bool finish(std::size_t /*input*/, Output<Trade>& output) override {
    if (!std::exchange(is_settled_, true)) {
      settle();
    }
    while (!unsent_.empty() || next_block_ <= spilled_) {
      unsent_ = unsent_.empty() ? block(next_block_++) : unsent_;
      const std::size_t count = std::min(unsent_.size(), output.room());
      if (count == 0 && !unsent_.empty()) {
        return false;
      }
      for (const Trade& record : unsent_.first(count)) {
        output.emit(record);
      }
      unsent_ = unsent_.subspan(count);
    }
    return true;
  }

 private:
  static constexpr std::size_t block_size = 8192;
  static constexpr std::size_t block_bytes = block_size * sizeof(Trade);

  void hold(const Trade& record) {
    if (newest_.size() == block_size) [[unlikely]] {
      file_.write_records<Trade>(file_.allocate(block_bytes), newest_);
      ++spilled_;
      newest_.clear();
    }
    busts_->note(record);
    newest_.push_back(record);
  }

  void settle() {
    for (std::size_t number = 0; busts_->needs_following() && number <= spilled_; ++number) {
      for (const Trade& record : block(number)) {
        busts_->follow(record);
      }
    }
    busts_->settle();
    unmatched_->set(busts_->unmatched());
  }

  /// It is valid until the next call. The last block is the one in memory.
  std::span<const Trade> block(std::size_t number) {
    if (number == spilled_) {
      return newest_;
    }
    loaded_.resize(block_size);
    file_.read_records<Trade>(number * block_bytes, loaded_);
    return loaded_;
  }

  std::shared_ptr<Busts> busts_;
  feeds::SpillFile file_;
  std::size_t spilled_ = 0;  // In blocks.
  std::vector<Trade> newest_;
  std::vector<Trade> loaded_;
  bool is_settled_ = false;
  Counter* unmatched_ = nullptr;
  std::size_t next_block_ = 0;
  std::span<const Trade> unsent_;
};

}  // namespace

std::unique_ptr<Operator<Trade, Trade>> make_hindsight(std::shared_ptr<Busts> busts,
                                                       std::filesystem::path directory) {
  return std::make_unique<Hindsight>(std::move(busts), std::move(directory));
}

}  // namespace tapeline::engine
