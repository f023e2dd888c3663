#pragma once

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include "feeds/io/input/high_water.hpp"
#include "feeds/io/input/index_table.hpp"

namespace tapeline::feeds {

/// What a reader that follows a publisher has delivered. A run that resumes gives the last trades
/// of a killed one again, flagged `replayed`, and this leaves those out.
class DeliveredTrades {
 public:
  explicit DeliveredTrades(std::pmr::memory_resource* memory)
      : symbols_(memory), recent_(most_recent, memory) {}

  void begin_run() noexcept {
    ++run_;
    before_run_ = count_;
  }

  /// Takes note of a trade, and returns false if an earlier run gave it.
  [[nodiscard]] bool admits(const Trade& trade) {
    Symbol& symbol = symbols_[trade.instrument];
    if (std::exchange(symbol.run, run_) != run_) {
      symbol.earlier_runs = symbol.all_runs;
    }
    if (trade.has(TradeFlag::replayed) &&
        (symbol.earlier_runs.has(trade) || (trade.has(TradeFlag::no_symbol) && is_recent(trade)))) {
      return false;
    }
    symbol.all_runs.add(trade);
    recent_[count_++ % most_recent] = {trade.ts_recv, trade.seq};
    return true;
  }

 private:
  /// Far more than a recording lags by.
  static constexpr std::size_t most_recent = std::size_t{1} << 16U;

  struct Symbol {
    HighWater earlier_runs;
    HighWater all_runs;
    std::uint32_t run = 0;
  };

  // Raw packets lack the names that a snapshot gave, but they keep the receive times.
  [[nodiscard]] bool is_recent(const Trade& trade) const noexcept {
    const std::uint64_t oldest = count_ - std::min(count_, most_recent);
    for (std::uint64_t number = before_run_; number > oldest; --number) {
      if (recent_[(number - 1) % most_recent] == std::pair(trade.ts_recv, trade.seq)) {
        return true;
      }
    }
    return false;
  }

  IndexTable<Symbol> symbols_;  // By the reader's own instruments.
  std::pmr::vector<std::pair<std::int64_t, std::uint64_t>> recent_;
  std::uint64_t count_ = 0;
  std::uint64_t before_run_ = 0;
  std::uint32_t run_ = 0;
};

}  // namespace tapeline::feeds
