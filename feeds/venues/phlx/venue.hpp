#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Protocol phlx_trade_protocol;
extern const Protocol phlx_topo_protocol;
extern const SaleRules option_sale_rules;

[[nodiscard]] inline Venue phlx_venue() {
  return {.protocols = {&phlx_trade_protocol, &phlx_topo_protocol},
          .sale_rules = {&option_sale_rules}};
}

}  // namespace tapeline::feeds
