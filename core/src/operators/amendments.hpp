#pragma once

// An amendment is a cancel or a correction. docs/reference/bars.md says which trade it names.

#include <cstdint>
#include <optional>
#include <span>

#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::detail {

[[nodiscard]] constexpr bool is_amendment(const Trade& record) noexcept {
  return record.is_trade() &&
         (record.kind() == TradeKind::cancel || record.kind() == TradeKind::correction);
}

/// 0 if it has none.
[[nodiscard]] constexpr std::uint64_t id_of(const Trade& trade) noexcept {
  return trade.knows(TradeField::trade_id) ? trade.trade_id : 0;
}

/// Amends the latest of `trades` that it names, and returns false if it names none. A trade that is
/// cancelled leaves its place empty.
bool amend_latest(std::span<std::optional<Trade>> trades, const Trade& amendment,
                  const NameTable& names) noexcept;

}  // namespace tapeline::detail
