#pragma once

#include <tapeline/engine/progress.hpp>

namespace tapeline::cli {

/// While it lives, the first SIGINT or SIGTERM asks a run that can drain to do so, and each SIGUSR1
/// asks it to rotate its recordings.
class DrainOnSignal {
 public:
  explicit DrainOnSignal(Progress& progress) noexcept;
  DrainOnSignal(const DrainOnSignal&) = delete;
  DrainOnSignal& operator=(const DrainOnSignal&) = delete;
  ~DrainOnSignal();
};

/// Makes an interrupted run remove its temporary files, and a failed write an ordinary error.
void handle_signals() noexcept;

}  // namespace tapeline::cli
