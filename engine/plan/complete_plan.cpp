#include "engine/plan/complete_plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include <tapeline/feeds/errors.hpp>

#include "feeds/outputs/tape/joined_tapes.hpp"
#include "feeds/text/columns/zone_check.hpp"

namespace tapeline::engine {
namespace {

void check_format(Records records, OpenInput& input) {
  const feeds::TextTable* const table = input.table();
  if (records == Records::rows && table == nullptr) {
    throw UsageError(
        input.name(),
        fmt::format("<<as=rows>> needs text tables, and its format is '{}'. Pass <<as=trades>>.",
                    input.description()));
  }
  const bool is_empty = table != nullptr && !table->has_head();
  if (records == Records::packets && !input.is_capture() && !is_empty) {
    throw UsageError(input.name(),
                     fmt::format("only captures hold packets, and its format is '{}'. To merge "
                                 "trades, name a .csv or .tape output.",
                                 input.description()));
  }
}

void check_options(Plan& plan, const InputSpec& spec, OpenInput& input) {
  const feeds::FeedOptions& options = spec.feed;
  const bool is_empty = input.table() != nullptr && !input.table()->has_head();
  if (input.is_capture() && plan.is_live) {
    throw UsageError(input.name(),
                     "a capture runs on its own clock, and cannot join live inputs. Send it to "
                     "one with tapeline replay.");
  }
  if (!input.is_capture() && !spec.is_live() && !is_empty &&
      (options.stream || options.line_b || options.symbol_map)) {
    throw UsageError(input.name(), fmt::format("stream=, line_b= and symbol_map= are for captures, "
                                               "and its format is '{}'. Leave them out.",
                                               input.description()));
  }
  if (options.line_b && !options.stream) {
    throw UsageError(input.name(), "line_b= names the second line. Name the first with stream=.");
  }
  if (input.table() == nullptr && spec.text_option) {
    throw UsageError(input.name(),
                     fmt::format("{} is for text tables, and its format is '{}'. Leave it out.",
                                 *spec.text_option, input.description()));
  }
  const feeds::TableOptions& table = spec.table;
  if (input.is_taq() &&
      (table.side || table.side_of || table.instrument || table.times.clock_decimals)) {
    throw UsageError(input.name(),
                     "side=, side_of=, instrument= and clock= do not apply to Daily TAQ. Leave "
                     "them out, or add ,feed=table.");
  }
  if (plan.records == Records::rows && (table.venue || table.price || table.size)) {
    plan.note(
        "rows keep their values as typed, so venue=, price= and size= have no effect. Pass "
        "<<as=trades>>.");
  }
  if (plan.records == Records::rows &&
      (table.side || table.side_of || table.instrument || table.price_power ||
       table.size_power != 0 || table.round)) {
    plan.note(
        "rows keep their values as typed, so side=, side_of=, instrument=, price_scale=, "
        "size_scale= and round= do not change them. Pass <<as=trades>>.");
  }
  // An exchange's format has a zone of its own.
  if (table.zones && plan.records == Records::trades &&
      (input.table() == nullptr || input.is_taq())) {
    table.zones->add_zoned(input.name());
  }
}

void check_flags(Plan& plan, bool has_streams) {
  const JobSettings& job = plan.job;
  if (job.max_ahead && plan.order == Order::streaming &&
      (plan.records != Records::trades || (plan.hold && !has_streams && !plan.is_live))) {
    throw UsageError(
        "<<max-ahead>> compares ts_event with ts_recv. It needs <<as=trades>>, and no <<max-hold>> "
        "on a pipe.");
  }
  if (job.hold_is_learned && plan.order == Order::streaming &&
      (plan.records != Records::trades || !plan.has_receive_times || !plan.has_one_merge)) {
    throw UsageError(
        "<<max-hold=auto>> learns from when packets were received, so it needs one merge of the "
        "trades of udp:// inputs or of captures. Give it a time instead.");
  }
  if (plan.records == Records::rows && job.iso_times) {
    plan.note(
        "rows keep their values as typed, so <<time-format>> has no effect. Pass <<as=trades>>.");
  }
  if (plan.records == Records::packets &&
      (!job.symbols.empty() || job.where || job.key || job.key_type || !job.group_by.empty() ||
       job.source_column)) {
    throw UsageError(
        "packets are merged by capture time and are not decoded, so <<symbols>>, <<where>>, "
        "<<key>>, <<key-type>>, <<group-by>> and <<source-column>> do not apply. Leave them out. "
        "For a capture of some symbols alone, use `tapeline cut`.");
  }
}

/// Whether each venue's captures are named together, so that they can be read on their own.
bool are_apart_by_venue(const Plan& plan, Inputs& inputs) {
  std::set<std::string> venues;
  const std::string* last = nullptr;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const std::optional<std::string>& venue = plan.inputs[input].feed.venue;
    if (!inputs[input].is_capture()) {
      continue;
    }
    if (!venue || (!venues.insert(*venue).second && *venue != *last)) {
      return false;
    }
    last = &*venue;
  }
  return true;
}

// Any two captures may carry the same stream, and so are read together unless they cannot.
std::vector<Port> ports_of(const Plan& plan, Inputs& inputs) {
  const bool joins = plan.records == Records::trades && plan.order != Order::stacked;
  const bool by_venue = plan.order == Order::exact && are_apart_by_venue(plan, inputs);
  const auto are_apart = [by_venue](const InputSpec& a, const InputSpec& b) {
    return a.joins != b.joins || (by_venue && a.feed.venue != b.feed.venue);
  };
  std::vector<Port> ports;
  std::optional<std::size_t> captures;
  for (std::uint32_t input = 0; input < inputs.size(); ++input) {
    if (!joins || !inputs[input].is_capture()) {
      ports.push_back({input});
      continue;
    }
    if (!captures || are_apart(plan.inputs[input], plan.inputs[ports[*captures].front()])) {
      captures = ports.size();
      ports.emplace_back();
    }
    ports[*captures].push_back(input);
  }
  return ports;
}

// Those in a pipe show only as it is read.
bool holds_joined_tapes(const Plan& plan) {
  if (!plan.can_read_twice({0})) {
    return false;
  }
  std::atomic<std::uint64_t> bytes_read{0};
  const PortCopy copy(plan, {0}, bytes_read);
  OpenInput& tape = *copy.inputs().front();
  return feeds::holds_joined_tapes(tape.about(), tape.bytes());
}

bool is_one_recording(const Plan& plan, Inputs& inputs) {
  // A handler may be killed before it has written anything.
  const auto is_tape = [&plan](OpenInput& input) {
    const feeds::FileFormat* const file = input.format().file;
    const InputSpec& spec = plan.inputs[input.about().number];
    return (file != nullptr && file->feed == "tape") || (spec.file_number > 0 && spec.size == 0U);
  };
  if (!std::ranges::all_of(inputs.all(), is_tape)) {
    return false;
  }
  return inputs.size() == 1 ? inputs[0].table() != nullptr || !holds_joined_tapes(plan)
                            : plan.job.inputs.size() == 1 && plan.inputs.front().file_number > 0;
}

void report_missing_files(const Plan& plan, Inputs& inputs) {
  for (std::size_t input = 1; input < inputs.size(); ++input) {
    if (const std::size_t next = plan.inputs[input - 1].file_number + 1;
        next != plan.inputs[input].file_number) {
      inputs[input].about().findings.loss(fmt::format(
          "file {} of its recording is missing. Put that back, or pass <<allow-loss>>.", next));
    }
  }
}

}  // namespace

void complete_plan(Plan& plan, Inputs& inputs) {
  plan.has_feeds = std::ranges::any_of(
      inputs.all(), [](OpenInput& input) { return input.table() == nullptr || input.is_taq(); });
  plan.records = plan.records.value_or(plan.has_feeds ? Records::trades : Records::rows);
  if (plan.order == Order::exact && !plan.job.sort && !plan.job.key &&
      is_one_recording(plan, inputs)) {
    plan.order = Order::stacked;
    plan.is_a_series = inputs.size() > 1;
    report_missing_files(plan, inputs);
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    check_format(*plan.records, inputs[input]);
    check_options(plan, plan.inputs[input], inputs[input]);
  }
  const bool has_streams =
      plan.records == Records::trades && std::ranges::any_of(inputs.all(), &OpenInput::is_capture);
  if (has_streams && plan.job.replay && !plan.job.sort) {
    plan.order = Order::streaming;
    plan.keeps_time = true;
  }
  plan.has_receive_times = std::ranges::all_of(inputs.all(), [&plan](OpenInput& input) {
    return input.is_capture() || plan.inputs[input.about().number].udp;
  });
  if (has_streams && plan.has_one_merge && plan.order == Order::streaming) {
    plan.hold = plan.job.max_hold;
  }
  if (has_streams && !plan.has_one_merge && plan.order == Order::streaming) {
    plan.note(
        "the streams of a capture share their source's port, and no hold runs on its clock, so "
        "more trades may be late than live. To avoid that, let one merge be the sources' only "
        "reader.");
  }
  check_flags(plan, has_streams);
  plan.ports = ports_of(plan, inputs);
}

}  // namespace tapeline::engine
