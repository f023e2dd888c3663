#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// How far the trades of one symbol on one channel have got. They may come in the order of their
/// times or of their numbers, and the numbers may start again, so a trade has been had only if it
/// is behind by both.
class HighWater {
 public:
  void add(const Trade& trade) noexcept {
    const std::uint64_t number = number_of(trade);
    if (trade.ts_event >= latest_) {
      number_at_latest_ = trade.ts_event > latest_ ? number : std::max(number_at_latest_, number);
      latest_ = trade.ts_event;
    }
    earliest_ = std::min(earliest_, trade.ts_event);
    highest_ = std::max(highest_, number);
  }

  [[nodiscard]] bool has(const Trade& trade) const noexcept {
    return trade.ts_event >= earliest_ && trade.ts_event <= latest_ &&
           number_of(trade) <= (trade.ts_event == latest_ ? number_at_latest_ : highest_);
  }
  /// The second is not compared, since either time's may have been inferred.
  [[nodiscard]] bool is_last(const Trade& trade) const noexcept {
    constexpr std::int64_t second = 1'000'000'000;
    return trade.ts_event % second == latest_ % second && number_of(trade) == number_at_latest_;
  }

 private:
  [[nodiscard]] static std::uint64_t number_of(const Trade& trade) noexcept {
    return trade.knows(TradeField::seq) ? trade.seq : trade.trade_id;
  }

  std::int64_t earliest_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t latest_ = std::numeric_limits<std::int64_t>::min();
  std::uint64_t number_at_latest_ = 0;
  std::uint64_t highest_ = 0;
};

}  // namespace tapeline::feeds
