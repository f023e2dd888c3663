#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Transport memx_udp;
extern const Protocol memoir_depth;
extern const LookAlike memoir_top;
extern const LookAlike memoir_last_sale;
extern const LookAlike memx_options;
extern const ReplayService memx_gap_fill;
extern const SnapshotService memx_snapshots;

[[nodiscard]] inline Venue memx_venue() {
  return {.protocols = {&memoir_depth},
          .look_alikes = {&memoir_top, &memoir_last_sale, &memx_options}};
}

}  // namespace tapeline::feeds
