#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Protocol itch_protocol;
extern const Protocol itch_5_2_protocol;
extern const Protocol itch_plus_protocol;
extern const SnapshotService glimpse;
extern const FileFormat itch_file;
extern const SaleRules itch_sale_rules;

[[nodiscard]] inline Venue itch_venue() {
  return {.protocols = {&itch_protocol, &itch_5_2_protocol, &itch_plus_protocol},
          .files = {&itch_file},
          .sale_rules = {&itch_sale_rules}};
}

}  // namespace tapeline::feeds
