#pragma once

// When two trades of different streams are one trade, as docs/reference/duplicates.md defines it.

#include <cstdint>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// How many nanoseconds a time whose second was inferred may be from the true one.
inline constexpr std::int64_t inferred_reach = 5'000'000'000;
inline constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;

[[nodiscard]] constexpr bool has_trade_id(const Trade& trade) noexcept {
  return trade.is_trade() && trade.knows(TradeField::trade_id) && trade.trade_id != 0;
}
/// A trade with no number is never a copy, nor has one. An NBBO is a state, and needs none.
[[nodiscard]] constexpr bool has_a_number(const Trade& trade) noexcept {
  return has_trade_id(trade) || trade.knows(TradeField::seq) || trade.tag() == RecordTag::nbbo;
}

enum class CopyVerdict : std::uint8_t {
  different,  ///< Something that both say disagrees.
  unproven,   ///< Nothing disagrees, but too little agrees.
  copies,
};

[[nodiscard]] CopyVerdict compare(const Trade& a, const Trade& b, const NameTable& names) noexcept;

/// Of two copies, the one with the higher value is the better to keep.
[[nodiscard]] unsigned completeness(const Trade& trade, const NameTable& names) noexcept;

}  // namespace tapeline::feeds
