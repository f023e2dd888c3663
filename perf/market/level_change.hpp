#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "perf/market/listings.hpp"

namespace tapeline::market {

/// Shares that join or leave one price of a venue's book. Its text must last for the whole run.
struct LevelChange {
  std::string_view symbol{};
  std::uint32_t round_lot = 1;
  char side = 'B';
  Price price = 0;
  std::int64_t shares = 0;  ///< Negative if they leave.
};

/// The changes of one message share a sequence number, and make one event.
struct TrueChange {
  LevelChange change;
  std::int64_t time = 0;
  std::uint64_t sequence = 0;
  std::optional<std::int64_t> received{};  ///< The capture time of the first surviving copy.
};

}  // namespace tapeline::market
