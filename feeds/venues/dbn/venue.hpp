#pragma once

#include "feeds/io/input/catalogue.hpp"

namespace tapeline::feeds {

extern const FileFormat dbn_file;

[[nodiscard]] inline Venue dbn_venue() { return {.files = {&dbn_file}}; }

}  // namespace tapeline::feeds
