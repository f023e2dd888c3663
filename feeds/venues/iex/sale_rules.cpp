// IEX's flags are spelled in the consolidated tapes' letters. It flags its odd lots, so a trade
// with no flag is a round lot of whatever size. Databento's copy has neither ids nor flags.

#include "feeds/venues/iex/venue.hpp"

namespace tapeline::feeds {
namespace {

bool is_on_iex(const Instrument& instrument) { return instrument.venue == "IEXG"; }

Eligibility judge_iex(const SaleReport& sale) {
  return sale.conditions.empty() && sale.has_trade_id() ? Eligibility::close
                                                        : consolidated_sale_rules.judge(sale);
}

}  // namespace

const SaleRules iex_sale_rules{is_on_iex, judge_iex};

}  // namespace tapeline::feeds
