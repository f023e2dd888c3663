#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <tapeline/engine/job_file.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/pinning/plan.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline::job {

/// Checks a job, and says where it would run on this machine or on `topology`. It opens no input,
/// and none need exist. Throws UsageError or CpuError.
[[nodiscard]] GraphPlan plan_job(const Job& job, const std::string& topology = {});

/// One run of a job.
class JobRunner {
 public:
  /// Checks the job and its paths, and opens nothing. The job must outlive it.
  /// Throws UsageError, CpuError or feeds::FeedError.
  explicit JobRunner(const Job& job);
  JobRunner(const JobRunner&) = delete;
  JobRunner& operator=(const JobRunner&) = delete;
  ~JobRunner();

  /// As run_merge().
  [[nodiscard]] MergeSummary run(Progress& progress);

  /// From another thread, before or during run(). Throws ResizeError.
  ResizeReport resize(const std::string& region, std::size_t width);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::job
