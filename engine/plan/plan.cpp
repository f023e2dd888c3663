#include "engine/plan/plan.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/engine/usage_error.hpp>
#include <tapeline/pinning/detail/machine.hpp>

#include "engine/plan/checks.hpp"
#include "engine/plan/live_spec.hpp"
#include "engine/plan/memory_check.hpp"
#include "feeds/text/columns/zone_check.hpp"

namespace tapeline::job {
namespace {

void choose_order(Plan& plan) {
  const MergeJob& job = plan.job;
  const bool streaming =
      job.asks_for_streaming() || std::ranges::any_of(plan.inputs, [](const InputSpec& input) {
        return input.reorder.has_value();
      });
  // Like a lone tape, one that is being published keeps its order and flags.
  const bool is_lone_tape =
      plan.inputs.size() == 1 && plan.inputs.front().is_published() && !streaming && !job.key;
  if (job.stack || is_lone_tape) {
    plan.order = Order::stacked;
  } else if ((streaming || plan.is_live) && !job.sort) {
    plan.order = Order::streaming;
    plan.keeps_time = plan.is_live;
  }
  // Files are always waited for, so a hold could only make their output depend on timing.
  const auto is_pipe = [](const InputSpec& input) { return !input.size; };
  if (plan.order == Order::streaming && std::ranges::any_of(plan.inputs, is_pipe)) {
    plan.hold = job.max_hold;
  }
  if (streaming && plan.order != Order::streaming) {
    plan.notes.push_back(fmt::format("windows, holds and the late policy have no effect with {}.",
                                     job.stack ? "stack" : "--sort"));
  }
}

void check_flags(const Plan& plan) {
  const MergeJob& job = plan.job;
  if (job.zone && !job.from && !job.to && !job.where) {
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
  if (!job.cpus.empty()) {
    static_cast<void>(detail::this_machine().restricted_to(job.cpus));
  }
}

void check_time_flags(const Plan& plan) {
  const MergeJob& job = plan.job;
  if (plan.is_live && (job.stack || job.sort || job.replay)) {
    throw UsageError(
        "a live input has no end to wait for, so stack, replay and --sort cannot take one. Use "
        "merge.");
  }
  if (job.duration && !plan.drains()) {
    throw UsageError("--duration ends a live run or a replay, and this is neither. Leave it out.");
  }
  for (const OutputSpec& output : plan.outputs) {
    if (output.asks_to_drop() && (!plan.drains() || plan.records == Records::packets)) {
      throw UsageError(fmt::format(
          "-o {}: on_full=drop is for the trades of a live run or a replay. Leave it out.",
          output.path));
    }
  }
  if (job.replay && job.replay->loops > 1 &&
      (plan.rejects || (plan.records == Records::packets && !plan.send) ||
       !std::ranges::all_of(
           plan.inputs, [](const InputSpec& input) { return input.size || !exists(input.path); }) ||
       std::ranges::count(plan.inputs, "-", &InputSpec::path) > 0)) {
    throw UsageError(
        "--loop reads files again, and writes neither captures nor --rejects. Save a pipe to a "
        "file, and leave those out.");
  }
}

void add_outputs(Plan& plan) {
  const MergeJob& job = plan.job;
  plan.send = send_options_of(job);
  if (!plan.send) {
    for (const std::string& argument :
         job.outputs.empty() ? std::vector<std::string>{"-"} : job.outputs) {
      plan.outputs.emplace_back(parse_output("-o", argument)).style.iso_times = job.iso_times;
    }
  }
  if (job.rejects) {
    plan.rejects = parse_output("--rejects", *job.rejects);
  }
  const bool has_pipes = !std::ranges::all_of(
      plan.inputs, [](const InputSpec& input) { return input.size.has_value(); });
  const auto ready = [&](OutputSpec& output) {
    std::optional<std::string> note;
    if (plan.drains()) {
      note = prepare_to_record(output, plan);
    } else if (has_pipes && output.is_database()) {
      note = write_as_it_comes(output);
    }
    if (note) {
      plan.note(*note);
    }
  };
  std::ranges::for_each(plan.outputs, ready);
  if (plan.rejects && plan.is_live) {
    ready(*plan.rejects);
  }
}

std::optional<Records> implied_by(const OutputSpec& output) {
  if (output.is_capture()) {
    return Records::packets;
  }
  return output.format == OutputFormat::tape || output.is_published()
             ? std::optional(Records::trades)
             : std::nullopt;
}

void choose_records(Plan& plan) {
  plan.records = plan.send ? Records::packets : plan.job.records;
  for (const OutputSpec& output : plan.outputs) {
    plan.records = plan.records ? plan.records : implied_by(output);
  }
  if (!plan.records && std::ranges::any_of(plan.outputs, &OutputSpec::is_database)) {
    plan.records = Records::trades;
  }
  for (OutputSpec& output : plan.outputs) {
    if (plan.records == Records::packets) {
      output.format = output.format.value_or(OutputFormat::pcap);
    }
    const std::optional<Records> implied = implied_by(output);
    if (implied ? implied != plan.records : plan.records == Records::packets) {
      throw UsageError(fmt::format(
          "-o {}: one run merges one kind of record. A capture holds only packets, a tape only "
          "trades, and a table rows or trades. Change --as, or write it in a run of its own.",
          output.path));
    }
    if (output.is_binary() && output.path == "-" && ::isatty(STDOUT_FILENO) != 0) {
      throw UsageError("the output is binary, and would garble the terminal. Name a file with -o.");
    }
  }
  if (plan.rejects && (plan.rejects->is_binary() || plan.rejects->is_published())) {
    throw UsageError(
        fmt::format("--rejects {}: rejects are a table. Name a .csv, .tsv or .jsonl file.",
                    plan.rejects->path));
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

bool Plan::has_direct_feeds() const noexcept {
  return std::ranges::any_of(inputs, [](const InputSpec& input) { return input.udp || input.shm; });
}

void Plan::note(std::string sentence) {
  if (std::ranges::count(notes, sentence) == 0) {
    notes.push_back(std::move(sentence));
  }
}

std::vector<std::uint32_t> Plan::first_inputs() const {
  std::vector<std::uint32_t> firsts;
  firsts.reserve(ports.size());
  for (const Port& port : ports) {
    firsts.push_back(port.front());
  }
  return firsts;
}

std::optional<std::uint64_t> Plan::size_of(const Port& port) const {
  std::uint64_t total = 0;
  for (const std::uint32_t input : port) {
    if (!inputs[input].size) {
      return std::nullopt;
    }
    total += *inputs[input].size;
  }
  return total;
}

Plan plan_of(const MergeJob& job) {
  Plan plan{job};
  for (std::size_t argument = 0; argument < job.inputs.size(); ++argument) {
    for (InputSpec& input : parse_input(job.inputs[argument], job.folder)) {
      input.size = feeds::size_of_file(input.path);
      input.argument = argument;
      input.has_error_port = job.rejects.has_value();
      plan.inputs.push_back(std::move(input));
    }
    if (plan.inputs.size() > detail::Rank::max_ports) {
      throw UsageError(
          fmt::format("{}: that makes {} inputs, and the most is {}. Merge them in parts, and then "
                      "merge the parts.",
                      job.inputs[argument], plan.inputs.size(), detail::Rank::max_ports));
    }
  }
  plan.has_expressions = job.where.has_value();
  plan.is_live = std::ranges::any_of(plan.inputs, &InputSpec::is_live);
  add_outputs(plan);
  choose_order(plan);
  choose_records(plan);
  const auto zones = std::make_shared<feeds::ZoneCheck>();
  for (InputSpec& input : plan.inputs) {
    input.table.zones = zones;
    input.table.eager = plan.order == Order::streaming;
    input.feed.native_symbols = job.native_symbols;
    if (plan.records.value_or(Records::rows) == Records::rows) {
      input.table.expected = job.group_by;
      if (job.key) {
        input.table.expected.push_back(*job.key);
      }
    }
  }
  check_flags(plan);
  check_time_flags(plan);
  check_paths(plan);
  check_memory(plan);
  return plan;
}

}  // namespace tapeline::job
