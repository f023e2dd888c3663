#include "merge_command.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/feeds/errors.hpp>

#include "messages.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"
#include "supervisor.hpp"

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

std::string ledger_line(const Report& report) {
  return fmt::format("{}; late {}{}, forced {}, duplicates {}, missing {}{}",
                     equation_of(report.ledger), report.late,
                     report.bad_time > 0 ? fmt::format(", bad_time {}", report.bad_time) : "",
                     report.forced, report.duplicates, report.missing,
                     report.copies > 0 ? fmt::format(", copies {}", report.copies) : "");
}

Report with_a_bar(const std::vector<std::string>& outputs, Wording wording,
                  const std::function<Report(Progress&)>& work) {
  Progress progress;
  progress.say = [wording](const Diagnostic& news) { say(news.text(wording), news.severity); };
  report_to_systemd(progress);
  const DrainOnSignal signals(progress);
  std::optional<ProgressBar> bar;
  if (has_room_for_a_bar(outputs)) {
    bar.emplace(progress);
  }
  return work(progress);
}

Report run_with_a_bar(const Job& job) {
  return with_a_bar(job.outputs(), job.wording(),
                    [&job](Progress& progress) { return job.run(progress); });
}

ExitCode run_and_report(const Job& job, bool allow_loss) {
  Report report;
  try {
    report = run_with_a_bar(job);
  } catch (const feeds::OutputClosed&) {
    if (const std::optional<std::string>& stats = job.settings().stats) {
      say(
          fmt::format("--stats {}: no statistics were written, because the reader of the output "
                      "left early. A file of that name is from an earlier run.",
                      *stats));
    }
    throw;
  }
  tell(report.notes, job.wording());
  for (const Diagnostic& loss : report.losses) {
    say(loss.text(job.wording()), Severity::warning);
  }
  for (const Report::Operator& one : report.operators) {
    say(fmt::format("  {}: {}{}", one.name, equation_of(one.ledger),
                    one.bars ? fmt::format("; bars {}", *one.bars) : ""));
  }
  say(ledger_line(report));
  return report.losses.empty() || allow_loss ? ExitCode::done : ExitCode::lost;
}

ExitCode run(const MergeCommand& command) {
  return run_and_report(Job(command.job), command.allow_loss);
}

}  // namespace tapeline::cli
