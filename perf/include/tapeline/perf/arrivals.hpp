#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <tapeline/core/trade.hpp>
#include <tapeline/perf/ticks.hpp>

namespace tapeline::perf {

/// What came out of one round.
struct Emitted {
  std::vector<std::int64_t> times;  ///< By trade, in ticks from the start.
  std::uint64_t late = 0;
};

/// The sink at the end of every path. It only takes notes, which are checked afterwards.
class alignas(2 * cache_line) Arrivals {
 public:
  /// It stops for `stall` ticks before it notes the middle trade.
  Arrivals(std::size_t expected, std::int64_t stall)
      : notes_(expected + 1), last_(expected), stall_at_(expected / 2), stall_(stall) {}

  void operator()(const Trade& trade) noexcept { note(trade.seq, trade.has(TradeFlag::late)); }
  /// Trades with numbers from here on only warm a path up.
  static constexpr std::uint64_t first_warm_up = std::uint64_t{1} << 63U;

  void note(std::uint64_t number, bool is_late) noexcept {
    if (number >= first_warm_up) [[unlikely]] {
      return;
    }
    if (count_ == stall_at_) [[unlikely]] {
      stand_still();
    }
    notes_[std::min(count_++, last_)] = {ticks(), static_cast<std::uint32_t>(number), is_late};
  }

  /// Throws unless every trade came once, and in order but for those that were flagged late.
  [[nodiscard]] Emitted check(std::int64_t origin) const;

 private:
  struct Note {
    std::int64_t time;
    std::uint32_t number;
    bool is_late;
  };

  [[gnu::cold]] void stand_still() const noexcept;

  std::vector<Note> notes_;
  std::size_t count_ = 0;
  std::size_t last_;
  std::size_t stall_at_;
  std::int64_t stall_;
};

}  // namespace tapeline::perf
