#include "engine/plan/plan.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/pinning/machine.hpp>

#include "engine/plan/checks.hpp"
#include "engine/plan/live_spec.hpp"
#include "engine/plan/memory_check.hpp"
#include "feeds/io/bytes/text.hpp"
#include "feeds/text/columns/zone_check.hpp"

namespace tapeline::engine {
namespace {

void choose_order(Plan& plan) {
  const JobSettings& job = plan.job;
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
  if (plan.order == Order::streaming && plan.has_pipes()) {
    plan.hold = job.max_hold;
  }
  // A learned hold runs on receive times, as a live run's does.
  plan.keeps_time = plan.keeps_time || (plan.order == Order::streaming && job.hold_is_learned);
  if (streaming && plan.order != Order::streaming) {
    plan.notes.emplace_back(
        fmt::format("windows, holds and the late policy have no effect with {}.",
                    job.stack ? "stack" : "<<sort>>"));
  }
}

void check_flags(const Plan& plan) {
  const JobSettings& job = plan.job;
  if (job.zone && !job.from && !job.to && !job.where) {
    throw UsageError(
        fmt::format("<<tz>> is the zone of <<from>> and <<to>>, and neither is given. For the "
                    "times in an input, add ,tz={} to its path.",
                    *job.zone));
  }
  if (job.zone) {
    static_cast<void>(parse_zone("<<tz>>", *job.zone));
  }
  if (std::error_code ignored;
      job.temp_dir && !std::filesystem::is_directory(*job.temp_dir, ignored)) {
    throw UsageError(fmt::format("<<temp-dir>> {}: there is no such directory.", *job.temp_dir));
  }
  if (!job.cpus.empty()) {
    static_cast<void>(this_machine().restricted_to(job.cpus));
  }
}

void check_quote_flags(Plan& plan) {
  const JobSettings& job = plan.job;
  const Kinds kinds = job.all_kinds();
  if (kinds.count() == 0) {
    throw UsageError("<<as>> names no kind of record. Name one.");
  }
  if (kinds.prevailing && (!kinds.trades || plan.records != Records::trades)) {
    throw UsageError("<<with-quote>> adds columns to trades. Leave it out, or pass <<as=trades>>.");
  }
  if (kinds.needs_nbbo() && job.stack) {
    throw UsageError("the NBBO is worked out in time order, which stack does not keep. Use merge.");
  }
  if (kinds.needs_nbbo() && plan.grouped() &&
      std::ranges::any_of(job.group_by, [](const std::string& column) {
        return feeds::folded(column) != "symbol";
      })) {
    throw UsageError(
        "the NBBO needs all of a symbol's records in one order. Leave <<group-by>> out, or give it "
        "only symbol.");
  }
  if (job.top != TopKind::best && !kinds.quotes) {
    plan.note(
        "<<top>> has no effect without <<as=quotes>>. The NBBO is always made of round lots.");
  }
  if (job.lots && !job.bars && !kinds.quotes && !kinds.needs_nbbo()) {
    plan.note("<<lots>> has no effect without quotes or the NBBO.");
  }
}

void check_time_flags(const Plan& plan) {
  const JobSettings& job = plan.job;
  if (plan.is_live && (job.stack || job.sort || job.replay)) {
    throw UsageError(
        "a live input has no end to wait for, so stack, replay and <<sort>> cannot take one. Use "
        "merge.");
  }
  if (job.replay && job.replay->loops > 1 &&
      (job.rejects || (plan.records == Records::packets && !plan.send) ||
       !std::ranges::all_of(
           plan.inputs, [](const InputSpec& input) { return input.size || !exists(input.path); }) ||
       std::ranges::count(plan.inputs, "-", &InputSpec::path) > 0)) {
    throw UsageError(
        "<<loop>> reads files again, and writes neither captures nor <<rejects>>. Save a pipe to a "
        "file, and leave those out.");
  }
}

}  // namespace

std::vector<std::string> Plan::input_names() const {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const InputSpec& input : inputs) {
    names.push_back(input.name());
  }
  return names;
}

bool Plan::has_direct_feeds() const noexcept {
  return std::ranges::any_of(inputs, [](const InputSpec& input) { return input.udp || input.shm; });
}

void Plan::for_each_opening(std::size_t count, const std::function<void(std::size_t)>& open) const {
  constexpr std::size_t worth_a_thread = 16;
  if (workers != nullptr && count >= worth_a_thread && !is_live && !has_pipes()) {
    workers->for_each(count, open);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    open(index);
  }
}

bool Plan::has_pipes() const noexcept {
  return std::ranges::any_of(inputs, [](const InputSpec& input) { return !input.size; });
}

void Plan::note(Diagnostic sentence) {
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

Plan plan_of(const JobSettings& job, feeds::Workers* workers) {
  Plan plan{.job = job, .workers = workers};
  for (std::size_t argument = 0; argument < job.inputs.size(); ++argument) {
    for (InputSpec& input : parse_input(job.inputs[argument], job)) {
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
  plan.send = send_options_of(job);
  choose_order(plan);
  plan.records = job.records;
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
  check_quote_flags(plan);
  check_time_flags(plan);
  static_cast<void>(check_paths(plan.inputs, {}));
  check_memory(plan);
  return plan;
}

}  // namespace tapeline::engine
