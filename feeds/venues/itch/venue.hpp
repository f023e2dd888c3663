#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const Protocol itch_protocol;
extern const SnapshotService glimpse;
extern const FileFormat itch_file;

[[nodiscard]] inline Venue itch_venue() {
  return {.protocols = {&itch_protocol}, .files = {&itch_file}};
}

}  // namespace tapeline::feeds
