#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Transport iex_transport;
extern const Protocol iex_protocol;

[[nodiscard]] inline Venue iex_venue() { return {.protocols = {&iex_protocol}}; }

}  // namespace tapeline::feeds
