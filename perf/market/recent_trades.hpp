#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "perf/market/random.hpp"

namespace tapeline::market {

/// A few trades that may yet be busted. None is taken twice.
template <class Trade>
class RecentTrades {
 public:
  void remember(const Trade& trade, Random& random) {
    if (trades_.size() < capacity) {
      trades_.push_back(trade);
    } else {
      trades_[random.below(capacity)] = trade;
    }
  }

  [[nodiscard]] std::optional<Trade> take(Random& random) {
    if (trades_.empty()) {
      return std::nullopt;
    }
    Trade& chosen = trades_[random.below(trades_.size())];
    const Trade taken = chosen;
    chosen = trades_.back();
    trades_.pop_back();
    return taken;
  }

 private:
  static constexpr std::size_t capacity = 64;

  std::vector<Trade> trades_;
};

}  // namespace tapeline::market
