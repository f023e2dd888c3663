#include "feeds/outputs/tables/bad_records.hpp"

#include <array>
#include <utility>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/sorter/spill_file.hpp"
#include "feeds/outputs/tables/as_rows.hpp"
#include "feeds/outputs/tables/row_maker.hpp"

namespace tapeline::feeds {
namespace {

using LineSize = std::uint32_t;

constexpr std::size_t most_in_memory = std::size_t{1} << 20U;

}  // namespace

class BadRecords::Reader final : public Source<Row> {
 public:
  explicit Reader(BadRecords& records) noexcept : records_(&records) {}

  Step poll(std::chrono::nanoseconds /*now*/, Output<Row>& output) override {
    if (unread_.empty() && records_->has_news_.load(std::memory_order_relaxed)) {
      are_last_ = records_->take(lines_);
      unread_ = lines_;
    }
    for (std::size_t room = output.room(); room > 0 && !unread_.empty(); --room) {
      const std::string_view line =
          unread_.substr(sizeof(LineSize), wire::little<LineSize>(unread_, 0));
      output.emit(maker_.row_of(line));
      unread_.remove_prefix(sizeof(LineSize) + line.size());
    }
    return {.done = are_last_ && unread_.empty()};
  }

 private:
  BadRecords* records_;
  std::string lines_;
  std::string_view unread_;
  bool are_last_ = false;
  RowMaker maker_;
};

BadRecords::BadRecords(std::vector<std::string> inputs, const std::filesystem::path& temp_dir)
    : inputs_(std::move(inputs)), file_(std::make_unique<SpillFile>(temp_dir)) {}

BadRecords::~BadRecords() = default;

void BadRecords::add(std::uint32_t input, std::uint64_t line, std::string_view reason,
                     std::string_view record) {
  const std::string text = reject_cells(inputs_.at(input), line, reason, record);
  std::array<char, sizeof(LineSize)> size{};
  wire::put_little(size.data(), static_cast<LineSize>(text.size()));

  const std::scoped_lock lock(mutex_);
  latest_.append(size.data(), size.size()).append(text);
  has_news_ = true;
  if (latest_.size() >= most_in_memory) {
    spill();
  }
}

// A live feed would take an exception here for a fault in its packet, and go on.
void BadRecords::spill() {
  try {
    const std::uint64_t offset = file_->allocate(latest_.size());
    file_->write(offset, latest_);
    spilled_.push_back({offset, latest_.size()});
  } catch (const FeedError&) {
    failure_ = std::current_exception();
  }
  latest_.clear();
}

void BadRecords::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  has_news_ = true;
}

bool BadRecords::take(std::string& lines) {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (spilled_.empty()) {
    lines = std::exchange(latest_, {});
    has_news_ = false;
    return closed_;
  }
  const auto [offset, size] = spilled_.front();
  lines.resize(size);
  file_->read(offset, lines);
  file_->discard(offset, size);
  spilled_.pop_front();
  return false;
}

std::unique_ptr<Source<Row>> BadRecords::source() { return std::make_unique<Reader>(*this); }

}  // namespace tapeline::feeds
