#include "job_commands.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <tapeline/engine/control.hpp>
#include <tapeline/engine/json.hpp>
#include <tapeline/pinning/errors.hpp>

#include "merge_command.hpp"
#include "messages.hpp"

namespace tapeline::cli {
namespace {

Job load(const JobFile& file) {
  Job job = Job::from_file(file.path);
  for (const auto& [option, value] : file.options) {
    job.set(option, value);
  }
  return job;
}

}  // namespace

ExitCode run(const RunCommand& command) {
  return run_and_report(load(command.job), command.allow_loss);
}

ExitCode run(const CheckCommand& command) {
  const Job job = load(command.run.job);
  const std::vector<Diagnostic> findings = job.check();
  tell(findings, job.wording());
  const auto faults = std::ranges::count(findings, Severity::error, &Diagnostic::severity);
  if (faults > 0) {
    say(fmt::format("{}: the check found {} fault{}.", command.run.job.path, faults,
                    faults == 1 ? "" : "s"),
        Severity::error);
    return ExitCode::failed;
  }
  print(fmt::format("{}: the check found no fault.\n", command.run.job.path));
  return ExitCode::done;
}

ExitCode run(const PlanCommand& command) {
  if (command.json && command.dot) {
    throw UsageError("--json and --dot are two forms of the plan. Give one.");
  }
  const GraphPlan plan = load(command.job).plan(command.topology.value_or(""));
  if (command.json) {
    print(engine::to_json(plan));
  } else {
    print(command.dot ? plan.dot : plan.drawing);
  }
  for (const std::string& note : plan.notes) {
    say(note);
  }
  return ExitCode::done;
}

ExitCode run(const ResizeCommand& command) {
  const ResizeReport report = engine::request_resize(command.name, command.region, command.width);
  say(fmt::format("'{}' went from a width of {} to {}, and paused for {:.1f} ms.", command.region,
                  report.old_width, command.width,
                  std::chrono::duration<double, std::milli>(report.pause).count()));
  for (const std::string& note : report.notes) {
    say(note);
  }
  return ExitCode::done;
}

}  // namespace tapeline::cli
