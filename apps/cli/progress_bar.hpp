#pragma once

#include <thread>

#include <tapeline/engine/progress.hpp>

namespace tapeline::cli {

/// Draws a job's progress on standard error if that is a terminal, from a thread that sleeps. Quick
/// work shows nothing, and the line is wiped at the end.
class ProgressBar {
 public:
  /// `progress` must outlive it.
  explicit ProgressBar(const Progress& progress);

 private:
  std::jthread thread_;
};

}  // namespace tapeline::cli
