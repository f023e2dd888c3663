#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Transport pillar_transport;
extern const Protocol pillar_protocol;
extern const ReplayService pillar_retransmission;
extern const SnapshotService pillar_refresh;
extern const LookAlike nyse_options;
extern const LookAlike nyse_open_book;

[[nodiscard]] inline Venue pillar_venue() {
  return {.protocols = {&pillar_protocol}, .look_alikes = {&nyse_options, &nyse_open_book}};
}

}  // namespace tapeline::feeds
