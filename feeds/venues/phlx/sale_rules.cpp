// Options have OPRA's conditions, in which `I` is an ordinary electronic trade, and no odd lots.

#include <algorithm>

#include "feeds/venues/phlx/venue.hpp"

namespace tapeline::feeds {
namespace {

/// A root of six characters, the expiry, C or P, and the strike.
bool is_occ_name(std::string_view symbol) noexcept {
  const auto are_digits = [](std::string_view text) {
    return std::ranges::all_of(text, [](char one) { return one >= '0' && one <= '9'; });
  };
  return symbol.size() == 21 && are_digits(symbol.substr(6, 6)) &&
         (symbol[12] == 'C' || symbol[12] == 'P') && are_digits(symbol.substr(13));
}

bool is_an_option(const Instrument& instrument) {
  return instrument.venue == "XPHL" || is_occ_name(instrument.symbol);
}

Eligibility judge_option(const SaleReport& sale) {
  if (sale.conditions == "u" || sale.conditions == "v") {  // Compression, and extended hours.
    return Eligibility::volume;
  }
  const bool is_out_of_sequence = sale.conditions == "B" || sale.conditions == "F";
  return is_out_of_sequence ? Eligibility::range : Eligibility::close;
}

}  // namespace

const SaleRules option_sale_rules{is_an_option, judge_option};

}  // namespace tapeline::feeds
