#pragma once

// Which trades set a bar's prices. The rules read only what a tape or a table of trades keeps, so
// that those give the same bars as the captures that they came from.

#include <cstdint>
#include <string_view>

#include <tapeline/core/bar.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// A trade or a cross, with what its numbers stand for.
struct SaleReport {
  const Trade* trade = nullptr;
  std::string_view venue{};
  std::string_view conditions{};
  std::uint32_t round_lot = 0;
  bool is_consolidated = false;  ///< Its feed relays a consolidated tape.

  [[nodiscard]] bool has_trade_id() const noexcept {
    return trade->knows(TradeField::trade_id) && trade->trade_id != 0;
  }
};

/// How some markets' sale conditions are read.
struct SaleRules {
  bool (*covers)(const Instrument& instrument);
  Eligibility (*judge)(const SaleReport& sale);
};

/// Those of the CTA and UTP plans, for the US share venues whose letters are the plans' own.
extern const SaleRules consolidated_sale_rules;

}  // namespace tapeline::feeds
