#pragma once

#include <span>
#include <string_view>

#include <tapeline/engine/merge_job.hpp>

#include "engine/outputs/outputs.hpp"

namespace tapeline::job {

struct SinkOutputs {
  Outputs* outputs = nullptr;
  std::string_view sink{};  ///< The operator's name, in a job file.
};

/// Ends a run that has had its last record. Its files, databases, report and positions are replaced
/// together, or not at all if it throws. What its senders lost goes in the summary.
void commit_run(std::span<const SinkOutputs> sinks, const MergeJob& job, MergeSummary& summary);

}  // namespace tapeline::job
