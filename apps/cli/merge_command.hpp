#pragma once

#include <string>

#include <tapeline/job/merge_job.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

struct MergeCommand {
  job::MergeJob job;
  bool allow_loss = false;
};

[[nodiscard]] job::MergeSummary merge_with_a_bar(const job::MergeJob& job);
[[nodiscard]] std::string ledger_line(const job::MergeSummary& summary);

/// Runs the merge, and reports it on stderr and in the statistics file.
[[nodiscard]] ExitCode run(const MergeCommand& command);

}  // namespace tapeline::cli
