#pragma once

#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>

#include "engine/wiring/job_graph.hpp"

namespace tapeline::engine {

/// The one function that runs a job, whoever describes it. As Job::run().
[[nodiscard]] Report run_job(const JobGraph& job, Progress& progress);
/// As Job::check().
[[nodiscard]] std::vector<Diagnostic> check_job(const JobGraph& job);

}  // namespace tapeline::engine
