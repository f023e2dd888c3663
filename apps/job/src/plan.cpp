#include "plan.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include <tapeline/job/usage_error.hpp>
#include <tapeline/pinning/detail/machine.hpp>

#include "checks.hpp"
#include "memory_check.hpp"

namespace tapeline::job {
namespace {

void choose_order(Plan& plan) {
  const MergeJob& job = plan.job;
  const bool streaming = job.reorder || job.late || job.max_hold || job.max_ahead ||
                         std::ranges::any_of(plan.inputs, [](const InputSpec& input) {
                           return input.reorder.has_value();
                         });
  if (job.stack) {
    plan.order = Order::stacked;
  } else if (streaming && !job.sort) {
    plan.order = Order::streaming;
  }
  // Files are always waited for, so a hold could only make their output depend on timing.
  const auto is_pipe = [](const InputSpec& input) { return !feeds::size_of_file(input.path); };
  if (plan.order == Order::streaming && std::ranges::any_of(plan.inputs, is_pipe)) {
    plan.hold = job.max_hold;
  }
  if (streaming && plan.order != Order::streaming) {
    plan.notes.push_back(fmt::format("windows, holds and the late policy have no effect with {}.",
                                     job.stack ? "stack" : "--sort"));
  }
}

void check_flags(Plan& plan) {
  const MergeJob& job = plan.job;
  if (job.zone && !job.from && !job.to) {
    throw UsageError(fmt::format(
        "--tz is the zone of --from and --to, and neither is given. For the times in an input, add "
        ",tz={} to its path.",
        *job.zone));
  }
  if (job.zone) {
    static_cast<void>(parse_zone("--tz", *job.zone));
  }
  if (std::error_code ignored;
      job.temp_dir && !std::filesystem::is_directory(*job.temp_dir, ignored)) {
    throw UsageError(fmt::format("--temp-dir {}: there is no such directory.", *job.temp_dir));
  }
  if (job.source_column == "") {
    throw UsageError("--source-column: the name is empty. Name the new column.");
  }
  if (job.max_ahead && plan.order == Order::streaming &&
      (job.records != Records::trades || plan.hold)) {
    throw UsageError(
        "--max-ahead compares ts_event with ts_recv. It needs --as trades, and no --max-hold on a "
        "pipe.");
  }
  if (!job.cpus.empty()) {
    static_cast<void>(detail::this_machine().restricted_to(job.cpus));
  }
  const bool names_trades = std::ranges::any_of(plan.inputs, [](const InputSpec& input) {
    return input.table.venue || input.table.price || input.table.size;
  });
  if (job.records == Records::rows && (job.iso_times || names_trades)) {
    plan.notes.push_back(
        fmt::format("rows keep their values as typed, so {} no effect. Pass --as trades.",
                    job.iso_times ? "--time-format has" : "venue=, price= and size= have"));
  }
}

}  // namespace

std::vector<std::string> Plan::input_names() const {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const InputSpec& input : inputs) {
    names.push_back(feeds::input_name(input.path));
  }
  return names;
}

Plan plan_of(const MergeJob& job) {
  Plan plan{job};
  for (const std::string& argument : job.inputs) {
    std::ranges::move(parse_input(argument), std::back_inserter(plan.inputs));
  }
  for (const std::string& argument :
       job.outputs.empty() ? std::vector<std::string>{"-"} : job.outputs) {
    plan.outputs.emplace_back(parse_output("-o", argument)).style.iso_times = job.iso_times;
  }
  if (job.rejects) {
    plan.rejects = parse_output("--rejects", *job.rejects);
  }
  choose_order(plan);
  for (InputSpec& input : plan.inputs) {
    input.table.eager = plan.order == Order::streaming;
    if (job.records == Records::rows) {
      input.table.expected = job.group_by;
      if (job.key) {
        input.table.expected.push_back(*job.key);
      }
    }
  }
  check_flags(plan);
  check_paths(plan);
  check_memory(plan);
  return plan;
}

}  // namespace tapeline::job
