#pragma once

#include <cstdint>

#include "perf/market/clock.hpp"

namespace tapeline::market {

enum class Auction : std::uint8_t { opening, closing };

/// What happens at one venue. Each call takes place at the clock's present time.
class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  virtual void announce(Phase phase) = 0;
  virtual void hold(Auction /*auction*/) {}
  /// One event of any kind. Returns whether it was a trade.
  virtual bool step() = 0;
  /// One event, which is a trade.
  virtual void trade() = 0;
};

}  // namespace tapeline::market
