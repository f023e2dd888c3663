// ITCH has no sale conditions. A cross has the letter of its type in their place, and those for the
// close, a halt and an intraday cross would be a cash sale, a price variation and an odd lot.

#include "feeds/venues/itch/venue.hpp"

namespace tapeline::feeds {
namespace {

// ITCH does not name its venue, so that is empty unless the user does.
bool may_be_itch(const Instrument& instrument) {
  const std::string_view venue = instrument.venue;
  constexpr std::size_t longest_symbol = 8;
  return (venue.empty() || venue == "XNAS" || venue == "XBOS" || venue == "XPSX") &&
         instrument.symbol.size() <= longest_symbol;
}

Eligibility judge_itch(const SaleReport& sale) {
  const bool has_cross_type = sale.trade->kind() == TradeKind::cross && sale.conditions.size() == 1;
  // A plain table may be of any market, in which a size below 100 means nothing.
  const bool is_of_no_feed =
      sale.venue.empty() && sale.conditions.empty() && !sale.trade->knows(TradeField::seq);
  return has_cross_type || is_of_no_feed ? Eligibility::close : consolidated_sale_rules.judge(sale);
}

}  // namespace

const SaleRules itch_sale_rules{may_be_itch, judge_itch};

}  // namespace tapeline::feeds
