#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "perf/market/listings.hpp"

namespace tapeline::market {

/// What the tape says of a trade when nothing is lost. Its text must last for the whole run.
struct Print {
  std::string_view venue{};
  std::string_view symbol{};
  std::optional<Price> price{};
  std::optional<std::uint32_t> size{};
  std::string_view side{};
  std::string_view kind = "trade";
  std::uint64_t id = 0;
  std::string_view conditions{};
  bool is_corrected = false;  ///< It is a cancel, and the next row is the trade that replaces it.
  std::uint32_t millionths = 0;  ///< Of a share, beyond `size`.
};

/// What a receiver cannot know of a trade, because earlier messages were lost on both lines.
struct Unknowns {
  bool venue = false;
  bool symbol = false;
  bool price = false;
  bool size = false;
  bool side = false;
  bool second = false;
  std::uint32_t index = 0;  ///< The venue's number for the symbol.
};

struct TrueTrade {
  Print print;
  Unknowns unknowns;
  std::int64_t time = 0;
  std::uint64_t sequence = 0;
  bool follows_gap = false;
  std::optional<std::int64_t> received{};  ///< The capture time of the first surviving copy.
};

}  // namespace tapeline::market
