#pragma once

#include <tapeline/engine/merge_job.hpp>

#include "engine/replay/pacer.hpp"

namespace tapeline::job {

/// All three must outlive it.
[[nodiscard]] feeds::PaceSetup pace_setup(const ReplayOptions& replay, feeds::PaceReport& report,
                                          Progress& progress);

/// Adds one loop of a replay to those before it.
void add_loop(MergeSummary& all, MergeSummary loop);
void add_pace(MergeSummary& summary, const ReplayOptions& replay, const feeds::PaceReport& report);

}  // namespace tapeline::job
