#pragma once

// The feeds of the two securities information processors, which repeat every venue's trades.

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Transport cts_transport;
extern const Transport cqs_transport;
extern const Protocol cts_protocol;
extern const Protocol utdf_protocol;
extern const LookAlike cqs_feed;
extern const LookAlike uqdf_feed;

[[nodiscard]] inline Venue sip_venue() {
  return {.protocols = {&cts_protocol, &utdf_protocol}, .look_alikes = {&cqs_feed, &uqdf_feed}};
}

}  // namespace tapeline::feeds
