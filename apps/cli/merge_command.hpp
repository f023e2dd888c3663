#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tapeline/engine/job.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

/// `merge`, `stack` or `replay`.
struct MergeCommand {
  JobSettings job;
  bool allow_loss = false;
};

/// Shows the progress of `work`, unless one of its outputs is the terminal.
[[nodiscard]] Report with_a_bar(const std::vector<std::string>& outputs, Wording wording,
                                const std::function<Report(Progress&)>& work);
[[nodiscard]] Report run_with_a_bar(const Job& job);

[[nodiscard]] std::string ledger_line(const Report& report);

/// Runs the job, and reports it on standard error.
[[nodiscard]] ExitCode run_and_report(const Job& job, bool allow_loss);

[[nodiscard]] ExitCode run(const MergeCommand& command);

}  // namespace tapeline::cli
