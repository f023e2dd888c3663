#pragma once

#include <tapeline/engine/progress.hpp>

namespace tapeline::cli {

/// If systemd started this process, has the run tell it when it is ready, alive and stopping.
void report_to_systemd(Progress& progress);

}  // namespace tapeline::cli
