#include "merge_command.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "feeds/io/files/byte_sink.hpp"
#include "json_reports.hpp"
#include "messages.hpp"
#include "progress_bar.hpp"
#include "report_file.hpp"
#include "signals.hpp"

namespace tapeline::cli {
namespace {

// A bar among rows on the same terminal would garble both.
bool has_room_for_a_bar(const std::vector<std::string>& outputs) {
  const auto is_standard = [](const std::string& output) {
    return output == "-" || output.starts_with("-,") || output.starts_with("/dev/std");
  };
  const bool prints = outputs.empty() || std::ranges::any_of(outputs, is_standard);
  return !prints || ::isatty(STDOUT_FILENO) == 0;
}

std::string equation_of(const Ledger& ledger) {
  return fmt::format("in {} = out {} + filtered {} + rejected {} + dropped {}", ledger.in,
                     ledger.out, ledger.filtered, ledger.rejected, ledger.dropped);
}

}  // namespace

std::string ledger_line(const job::MergeSummary& summary) {
  return fmt::format("{}; late {}{}, forced {}, duplicates {}, missing {}{}",
                     equation_of(summary.ledger), summary.late,
                     summary.bad_time > 0 ? fmt::format(", bad_time {}", summary.bad_time) : "",
                     summary.forced, summary.duplicates, summary.missing,
                     summary.copies > 0 ? fmt::format(", copies {}", summary.copies) : "");
}

job::MergeSummary with_a_bar(const std::vector<std::string>& outputs,
                             const std::function<job::MergeSummary(job::Progress&)>& work) {
  job::Progress progress;
  progress.say = say;
  const DrainOnSignal signals(progress);
  std::optional<ProgressBar> bar;
  if (has_room_for_a_bar(outputs)) {
    bar.emplace(progress);
  }
  return work(progress);
}

job::MergeSummary merge_with_a_bar(const job::MergeJob& job) {
  return with_a_bar(job.outputs,
                    [&job](job::Progress& progress) { return job::run_merge(job, progress); });
}

ExitCode run_and_report(job::MergeJob& job, bool allow_loss,
                        const std::function<job::MergeSummary()>& work) {
  const std::optional<std::string>& stats_path = job.report;
  job.stage_report = [stats = std::make_shared<const ReportFile>(stats_path)](
                         const job::MergeSummary& summary, feeds::Commit& commit) {
    try {
      stats->stage([&summary] { return stats_json(summary); }, commit);
    } catch (const feeds::OutputClosed&) {
      return;  // That the reader of the statistics has left is no reason to lose the outputs.
    }
  };
  job::MergeSummary summary;
  try {
    summary = work();
  } catch (const feeds::OutputClosed&) {
    if (stats_path) {
      say(
          fmt::format("--stats {}: no statistics were written, because the reader of the output "
                      "left early. A file of that name is from an earlier run.",
                      *stats_path));
    }
    throw;
  }

  for (const std::string& note : summary.notes) {
    say(note);
  }
  for (const std::string& loss : summary.losses) {
    say(loss);
  }
  for (const job::MergeSummary::Operator& one : summary.operators) {
    say(fmt::format("  {}: {}{}", one.name, equation_of(one.ledger),
                    one.bars ? fmt::format("; bars {}", *one.bars) : ""));
  }
  say(ledger_line(summary));
  return summary.losses.empty() || allow_loss ? ExitCode::done : ExitCode::lost;
}

ExitCode run(const MergeCommand& command) {
  job::check_job(command.job);
  job::MergeJob job = command.job;
  return run_and_report(job, command.allow_loss, [&job] { return merge_with_a_bar(job); });
}

}  // namespace tapeline::cli
