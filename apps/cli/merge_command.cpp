#include "merge_command.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/feeds/detail/sinks/byte_sink.hpp>

#include "json_reports.hpp"
#include "messages.hpp"
#include "progress_bar.hpp"

namespace tapeline::cli {
namespace {

// A bar among rows on the same terminal would garble both.
bool has_room_for_a_bar(const job::MergeJob& job) {
  const auto is_standard = [](const std::string& output) {
    return output == "-" || output.starts_with("-,") || output.starts_with("/dev/std");
  };
  const bool prints = job.outputs.empty() || std::ranges::any_of(job.outputs, is_standard);
  return !prints || ::isatty(STDOUT_FILENO) == 0;
}

}  // namespace

std::string ledger_line(const job::MergeSummary& summary) {
  const Ledger& ledger = summary.ledger;
  return fmt::format(
      "in {} = out {} + filtered {} + rejected {} + dropped {}; late {}, forced {}, duplicates {}, "
      "missing {}",
      ledger.in, ledger.out, ledger.filtered, ledger.rejected, ledger.dropped, summary.late,
      summary.forced, summary.duplicates, summary.missing);
}

job::MergeSummary merge_with_a_bar(const job::MergeJob& job) {
  try {
    job::Progress progress;
    std::optional<ProgressBar> bar;
    if (has_room_for_a_bar(job)) {
      bar.emplace(progress);
    }
    return job::run_merge(job, progress);
  } catch (const feeds::OutputClosed&) {
    if (job.report) {
      say(
          fmt::format("--stats {}: no statistics were written, because the reader of the output "
                      "left early. A file of that name is from an earlier run.",
                      *job.report));
    }
    throw;
  }
}

ExitCode run(const MergeCommand& command) {
  job::check_job(command.job);
  // Opened first, so that a bad path does not cost a whole run.
  const std::unique_ptr<feeds::ByteSink> stats =
      command.job.report ? feeds::open_output(*command.job.report) : nullptr;

  const job::MergeSummary summary = merge_with_a_bar(command.job);

  for (const std::string& note : summary.notes) {
    say(note);
  }
  for (const std::string& loss : summary.losses) {
    say(loss);
  }
  say(ledger_line(summary));
  if (stats) {
    stats->write(stats_json(summary));
    stats->finish();
    stats->commit();
  }
  return summary.losses.empty() || command.allow_loss ? ExitCode::done : ExitCode::lost;
}

}  // namespace tapeline::cli
