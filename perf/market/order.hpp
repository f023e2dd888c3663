#pragma once

#include <cstdint>

#include "perf/market/listings.hpp"

namespace tapeline::market {

struct Order {
  std::uint64_t reference = 0;
  Price price = 0;
  std::uint32_t shares = 0;
  std::uint32_t listing = 0;
  char side = 'B';
  bool price_known = false;  ///< Its add or latest replace has reached the receiver.
  bool side_known = false;   ///< Its add and every replace since have.
};

}  // namespace tapeline::market
