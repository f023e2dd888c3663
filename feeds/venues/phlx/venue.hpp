#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Protocol phlx_trade_protocol;
extern const Protocol phlx_topo_protocol;

[[nodiscard]] inline Venue phlx_venue() {
  return {.protocols = {&phlx_trade_protocol, &phlx_topo_protocol}};
}

}  // namespace tapeline::feeds
