#pragma once

// The columns of a trade that a table may lack, or may fill with something else.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <tapeline/core/trade.hpp>

#include "feeds/text/columns/vocabulary.hpp"

namespace tapeline::feeds {

struct TradeDetail {
  Role role;
  std::string_view field;
  /// Sets the field from text that is not empty. False if it is no such value.
  bool (*read)(std::string_view text, Trade& trade);
  /// What such a value is, to follow "is not".
  std::string_view expected;
};

extern const std::array<TradeDetail, 3> trade_details;

/// A whole number in plain digits. One with an exponent may have been rounded, and is none.
[[nodiscard]] std::optional<std::uint64_t> parse_count(std::string_view text) noexcept;
/// Such as "late|gap". Each of the words is the bit of its place.
[[nodiscard]] std::optional<unsigned> parse_flags(std::string_view text,
                                                  std::span<const std::string_view> words) noexcept;

}  // namespace tapeline::feeds
