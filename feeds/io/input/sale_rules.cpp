#include "feeds/io/input/sale_rules.hpp"

#include <algorithm>
#include <array>

namespace tapeline::feeds {
namespace {

bool trades_us_shares(const Instrument& instrument) {
  constexpr auto venues = std::to_array<std::string_view>(
      {"24EQ", "ARCX", "BATS", "BATY", "CBSX", "EDGA", "EDGX", "EPRL", "FINC",
       "FINN", "FINR", "FINY", "IEXG", "LTSE", "MEMX", "OCEA", "TXSE", "XADF",
       "XASE", "XBOS", "XCHI", "XCIS", "XISE", "XISX", "XNAS", "XNYS", "XPSX"});
  return std::ranges::binary_search(venues, instrument.venue);
}

Eligibility allowed_by_letter(char letter, std::string_view conditions) noexcept {
  switch (letter) {
    case 'M':
    case 'Q':
    case '9':
      // These announce an official price, unless they are on the auction's own print.
      return conditions.find_first_of("O56") == std::string_view::npos ? Eligibility::nothing
                                                                       : Eligibility::close;
    case 'B':
      // It is a bunched trade on UTP, which begins with one of these, and an average price on CTA.
      return conditions.starts_with('@') || conditions.starts_with('Y') ? Eligibility::close
                                                                        : Eligibility::volume;
    case 'C':
    case 'H':
    case 'I':
    case 'N':
    case 'R':
    case 'T':
    case 'U':
    case 'V':
    case 'W':
    case '7':
      return Eligibility::volume;
    case 'G':
    case 'P':
    case 'Z':
    case '4':
      return Eligibility::range;
    default:
      return Eligibility::close;
  }
}

Eligibility judge_consolidated(const SaleReport& sale) {
  const Trade& trade = *sale.trade;
  if (sale.conditions.empty()) {
    // CTA leaves a regular trade blank. Databento's copy of it has neither ids nor conditions.
    const bool has_codes = sale.is_consolidated && sale.has_trade_id();
    const bool is_odd_lot = !has_codes && trade.kind() != TradeKind::cross &&
                            trade.knows(TradeField::size) &&
                            trade.size < sale.round_lot * Trade::size_scale;
    return is_odd_lot ? Eligibility::volume : Eligibility::close;
  }
  Eligibility least = Eligibility::close;
  for (const char letter : sale.conditions) {
    least = std::min(least, allowed_by_letter(letter, sale.conditions));
  }
  return least;
}

}  // namespace

const SaleRules consolidated_sale_rules{trades_us_shares, judge_consolidated};

}  // namespace tapeline::feeds
