#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Transport pitch_transport;
extern const Protocol pitch_protocol;
extern const ReplayService pitch_gap_proxy;
extern const SnapshotService pitch_spin;
extern const LookAlike cboe_options;
extern const LookAlike cboe_futures;
extern const LookAlike cboe_europe;

[[nodiscard]] inline Venue cboe_venue() {
  return {.protocols = {&pitch_protocol},
          .look_alikes = {&cboe_options, &cboe_futures, &cboe_europe}};
}

}  // namespace tapeline::feeds
