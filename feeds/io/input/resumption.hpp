#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/high_water.hpp"
#include "feeds/io/input/recordings.hpp"

namespace tapeline::feeds {

/// Where a handler's recordings of the day end.
///
/// Threads: any, once it has been filled.
class Resumption {
 public:
  /// It stays where it is.
  [[nodiscard]] HighWater& high_water(const Instrument& named) {
    return trades_[{std::string(named.symbol), std::string(named.venue), named.channel.id}];
  }
  void note_time(std::int64_t ts_event) noexcept { latest_ = std::max(latest_, ts_event); }
  /// The latest of each feed is kept.
  void add(const RecordedRun::Span& span) {
    RecordedRun::Span& known = positions_[span.feed];
    known = span.reached >= known.reached ? span : known;
  }

  /// No recorded trade is later.
  [[nodiscard]] std::int64_t latest() const noexcept { return latest_; }
  [[nodiscard]] bool has(const Trade& trade, const Instrument& named) const noexcept {
    const auto found =
        trades_.find(std::tuple(named.symbol, named.venue, std::uint32_t{named.channel.id}));
    return found != trades_.end() && found->second.has(trade);
  }
  /// What they last answer for of the feed at this address, or null.
  [[nodiscard]] const RecordedRun::Span* position_of(std::string_view feed) const noexcept {
    const auto found = positions_.find(feed);
    return found != positions_.end() ? &found->second : nullptr;
  }

 private:
  std::map<std::tuple<std::string, std::string, std::uint32_t>, HighWater, std::less<>> trades_;
  std::map<std::string, RecordedRun::Span, std::less<>> positions_;
  std::int64_t latest_ = std::numeric_limits<std::int64_t>::min();
};

}  // namespace tapeline::feeds
