#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/high_water.hpp"
#include "feeds/io/input/recordings.hpp"

namespace tapeline::feeds {

/// What a handler's recordings answer for of the latest session of one feed.
struct RecordedFeed {
  RecordedRun::Span latest{};
  /// The messages whose trades they all have, in order. That leaves out their gaps, and their
  /// last message, inside which they may have been cut.
  std::vector<Gap> whole{};

  [[nodiscard]] bool has_all_of(std::uint64_t message) const noexcept;
};

/// Where a handler's recordings of the day end.
///
/// Threads: any, once it has been filled.
class Resumption {
 public:
  static constexpr std::size_t longest_tail = std::size_t{1} << 18U;

  /// It stays where it is.
  [[nodiscard]] HighWater& high_water(const Instrument& named) {
    return trades_[{std::string(named.symbol), std::string(named.venue), named.channel.id}];
  }
  /// The same for the evening before. It is kept apart, since its numbers may be another session's.
  [[nodiscard]] HighWater& high_water_of_evening(const Instrument& named) {
    return evening_[{std::string(named.symbol), std::string(named.venue), named.channel.id}];
  }
  /// For each recorded trade, in order. Its table must outlive this.
  void add_to_tail(const Trade& trade, const Instrument& named);
  /// The latest session of each feed is kept.
  void add(const RecordedRun& run);

  /// No recorded trade is later.
  [[nodiscard]] std::int64_t latest() const noexcept { return latest_; }
  [[nodiscard]] bool has(const Trade& trade, const Instrument& named) const noexcept {
    const auto is_in = [&](const HighWaters& marks) {
      const auto found =
          marks.find(std::tuple(named.symbol, named.venue, std::uint32_t{named.channel.id}));
      return found != marks.end() && found->second.has(trade);
    };
    return is_in(trades_) || is_in(evening_);
  }
  /// For a trade that an earlier run received. If it gave way to its copy on the other kind of feed
  /// it was never recorded, and before the tail only its time can show that.
  [[nodiscard]] bool has_given_way(const Trade& trade, const Instrument& named) const noexcept;
  /// The last trades. Each may yet be repeated by the other kind of feed, direct or consolidated.
  [[nodiscard]] const std::deque<Trade>& tail() const noexcept { return tail_; }
  /// Whether it is the last trade of any symbol. It looks through them all.
  [[nodiscard]] bool has_as_last(const Trade& trade) const noexcept;
  /// Null if they have nothing of the feed at this address.
  [[nodiscard]] const RecordedFeed* position_of(std::string_view feed) const noexcept {
    const auto found = positions_.find(feed);
    return found != positions_.end() ? &found->second : nullptr;
  }

 private:
  using HighWaters =
      std::map<std::tuple<std::string, std::string, std::uint32_t>, HighWater, std::less<>>;

  struct Times {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = std::numeric_limits<std::int64_t>::min();
  };

  std::deque<Trade> tail_;
  std::vector<Times*> times_by_instrument_;
  /// Of the trades that are before the tail, by symbol, venue and kind of feed.
  std::map<std::tuple<std::string_view, std::string_view, FeedKind>, Times> before_tail_;
  HighWaters trades_;
  HighWaters evening_;
  std::map<std::string, RecordedFeed, std::less<>> positions_;
  std::int64_t latest_ = std::numeric_limits<std::int64_t>::min();
};

}  // namespace tapeline::feeds
