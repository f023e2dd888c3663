#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tapeline/engine/merge_job.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

struct MergeCommand {
  job::MergeJob job;
  bool allow_loss = false;
};

/// Shows the progress of `work`, unless one of its outputs is the terminal.
[[nodiscard]] job::MergeSummary with_a_bar(
    const std::vector<std::string>& outputs,
    const std::function<job::MergeSummary(job::Progress&)>& work);
[[nodiscard]] job::MergeSummary merge_with_a_bar(const job::MergeJob& job);
[[nodiscard]] std::string ledger_line(const job::MergeSummary& summary);

/// Does `work`, which must run `job`, and reports it on stderr and in the job's statistics file.
[[nodiscard]] ExitCode run_and_report(job::MergeJob& job, bool allow_loss,
                                      const std::function<job::MergeSummary()>& work);

[[nodiscard]] ExitCode run(const MergeCommand& command);

}  // namespace tapeline::cli
