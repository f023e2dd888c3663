#include <algorithm>
#include <utility>
#include <vector>

#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {
namespace {

class StreamTies final : public Sorter<Trade> {
 public:
  StreamTies(std::unique_ptr<Sorter> sorter, const CaptureFeed& feed, const TradeSchema& schema)
      : sorter_(std::move(sorter)), feed_(&feed), schema_(&schema) {}

  Batch take(std::size_t most) override {
    while (given_ == settled_) {
      trades_.erase(trades_.begin(), trades_.begin() + static_cast<std::ptrdiff_t>(given_));
      given_ = settled_ = 0;
      const Batch batch = sorter_->take(most_read);
      if (batch.flow == Flow::wait || (batch.flow == Flow::end && trades_.empty())) {
        return batch;
      }
      const std::size_t known_equal = trades_.size();
      trades_.insert(trades_.end(), batch.records.begin(), batch.records.end());
      settle(known_equal, batch.flow == Flow::end || known_equal >= longest_tie);
    }
    const std::size_t count = std::min(most, settled_ - given_);
    return {std::span(trades_).subspan(std::exchange(given_, given_ + count), count)};
  }

  [[nodiscard]] bool sorts_whole() const noexcept override { return sorter_->sorts_whole(); }

 private:
  // Only a capture with no clock, ordered by ts_recv, comes near it.
  static constexpr std::size_t longest_tie = std::size_t{1} << 18U;

  /// Orders each run of equal keys. The last may go on in the next batch, unless `is_final`.
  void settle(std::size_t known_equal, bool is_final) {
    for (std::size_t at = std::max<std::size_t>(known_equal, 1); at < trades_.size(); ++at) {
      if (trades_[at].*schema_->key != trades_[settled_].*schema_->key) {
        settle_up_to(at);
      }
    }
    if (is_final) {
      settle_up_to(trades_.size());
    }
  }

  void settle_up_to(std::size_t end) {
    const std::span<Trade> run = std::span(trades_).subspan(settled_, end - settled_);
    const auto before = [this](const Trade& a, const Trade& b) {
      const std::size_t first = schema_->names->instrument(a.instrument).stream;
      const std::size_t second = schema_->names->instrument(b.instrument).stream;
      return first != second && feed_->ranks_before(first, second);
    };
    if (!std::ranges::is_sorted(run, before)) {
      std::ranges::stable_sort(run, before);
    }
    settled_ = end;
  }

  std::unique_ptr<Sorter> sorter_;
  const CaptureFeed* feed_;
  const TradeSchema* schema_;
  std::vector<Trade> trades_;
  std::size_t given_ = 0;
  std::size_t settled_ = 0;  // All after this have one key.
};

}  // namespace

std::unique_ptr<Sorter<Trade>> with_ties_by_stream(std::unique_ptr<Sorter<Trade>> sorter,
                                                   const CaptureFeed& feed,
                                                   const TradeSchema& schema) {
  return std::make_unique<StreamTies>(std::move(sorter), feed, schema);
}

}  // namespace tapeline::feeds
