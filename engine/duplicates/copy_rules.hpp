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

/// A feed that was joined late may not know these.
[[nodiscard]] constexpr bool lacks_price_or_symbol(const Trade& trade) noexcept {
  return trade.has(TradeFlag::no_price) || trade.has(TradeFlag::no_symbol);
}

/// A hash of the symbol that is the same however a feed spells a share's suffix.
[[nodiscard]] std::int64_t hash_of_symbol(const Instrument& named);

enum class CopyVerdict : std::uint8_t {
  different,  ///< Something that both say disagrees.
  unproven,   ///< Nothing disagrees, but too little agrees.
  copies,
};

[[nodiscard]] CopyVerdict compare(const Trade& a, const Trade& b, const NameTable& names) noexcept;

/// Of two copies, the one with the higher value is the better to keep.
[[nodiscard]] unsigned completeness(const Trade& trade, const NameTable& names) noexcept;

}  // namespace tapeline::feeds
