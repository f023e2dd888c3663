#include "job_commands.hpp"

#include <fmt/core.h>

#include <tapeline/engine/control.hpp>
#include <tapeline/engine/job_runner.hpp>
#include <tapeline/pinning/errors.hpp>

#include "json_reports.hpp"
#include "merge_command.hpp"
#include "messages.hpp"

namespace tapeline::cli {
namespace {

job::Job load(const JobFlags& flags) {
  job::Job job = job::read_job_file(flags.path);
  FusionOptions& fusion = job.fusion;
  fusion.scheme = flags.scheme.value_or(flags.elements ? FusionScheme::manual : fusion.scheme);
  fusion.type = flags.type.value_or(fusion.type);
  fusion.elements = flags.elements.value_or(fusion.elements);
  job.settings.cpus = flags.cpus.value_or(job.settings.cpus);
  for (const std::string& assignment : flags.widths) {
    job::set_width(job, "--width", assignment);
  }
  return job;
}

std::vector<std::string> outputs_of(const job::Job& job) {
  std::vector<std::string> all;
  for (const job::OperatorSpec& spec : job.operators) {
    all.insert(all.end(), spec.settings.outputs.begin(), spec.settings.outputs.end());
  }
  return all;
}

}  // namespace

ExitCode run(const RunCommand& command) {
  job::Job job = load(command.job);
  job.name = command.settings.name.value_or(job.name);
  job.settings.name = command.settings.name;
  job.settings.duration = command.settings.duration;
  job.settings.metrics = command.settings.metrics;
  job.settings.idle = command.idle ? command.idle : job.settings.idle;
  job.settings.report = command.settings.report;
  job.settings.sort = command.settings.sort;
  job.settings.memory = command.settings.memory;
  job.settings.temp_dir = command.settings.temp_dir;
  job::JobRunner runner(job);
  return run_and_report(job.settings, command.allow_loss, [&] {
    std::optional<job::ControlServer> server;
    try {
      if (!job.regions.empty()) {
        server.emplace(job.name, [&runner](const std::string& region, std::size_t width) {
          return runner.resize(region, width);
        });
      }
    } catch (const job::ControlError& error) {
      say(fmt::format("this job cannot be resized: {}", error.what()));
    }
    return with_a_bar(outputs_of(job),
                      [&runner](job::Progress& progress) { return runner.run(progress); });
  });
}

ExitCode run(const PlanCommand& command) {
  if (command.json && command.dot) {
    throw job::UsageError("--json and --dot are two forms of the plan. Give one.");
  }
  const GraphPlan plan = job::plan_job(load(command.job), command.topology.value_or(""));
  if (command.json) {
    print(plan_json(plan));
  } else {
    print(command.dot ? plan.dot : plan.drawing);
  }
  for (const std::string& note : plan.notes) {
    say(note);
  }
  return ExitCode::done;
}

ExitCode run(const ResizeCommand& command) {
  const ResizeReport report = job::request_resize(command.name, command.region, command.width);
  say(fmt::format("'{}' went from a width of {} to {}, and paused for {:.1f} ms.", command.region,
                  report.old_width, command.width,
                  std::chrono::duration<double, std::milli>(report.pause).count()));
  for (const std::string& note : report.notes) {
    say(note);
  }
  return ExitCode::done;
}

}  // namespace tapeline::cli
