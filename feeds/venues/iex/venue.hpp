#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Transport iex_transport;
extern const Protocol iex_protocol;
extern const ReplayService iex_gap_fill;
extern const SnapshotService iex_snap;
extern const SaleRules iex_sale_rules;

[[nodiscard]] inline Venue iex_venue() {
  return {.protocols = {&iex_protocol}, .sale_rules = {&iex_sale_rules}};
}

}  // namespace tapeline::feeds
