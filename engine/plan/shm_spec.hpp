#pragma once

#include <string>

#include "engine/plan/path_options.hpp"
#include "feeds/outputs/shm/shared_tape_input.hpp"

namespace tapeline::engine {

/// Takes the options that are a shm:// input's own. Paths start from `folder`. Throws UsageError.
[[nodiscard]] feeds::SharedTapeOptions take_shm_input(PathOptions& split,
                                                      const std::string& folder);

}  // namespace tapeline::engine
