#include "engine/outputs/job_outputs.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <tapeline/engine/json.hpp>

#include "engine/outputs/recordings.hpp"
#include "engine/plan/live_spec.hpp"
#include "engine/plan/path_options.hpp"
#include "feeds/outputs/nats/reader.hpp"
#include "feeds/wire/live/packet_recorder.hpp"

namespace tapeline::engine {
namespace {

constexpr std::string_view placeholder = "{channel}";

std::string with_channel(std::string argument, const std::string& label) {
  for (std::size_t at = argument.find(placeholder); at != std::string::npos;
       at = argument.find(placeholder, at + label.size())) {
    argument.replace(at, placeholder.size(), label);
  }
  return argument;
}

std::string argument_for(const Wiring& wiring, const Stage& sink, std::size_t channel,
                         const std::string& written_as) {
  const Written& written = sink.spec->written;
  const bool names_channel = written_as.find(placeholder) != std::string::npos;
  if (!sink.region) {
    if (names_channel) {
      throw written.error("to", "it has {channel}, and the sink is in no region. Put it in one.");
    }
    return written_as;
  }
  if (!names_channel && !sink.channel && written_as != "null:") {
    throw written.error("to",
                        "each channel writes its own output, so put {channel} in the name. For one "
                        "output in the tape's order, take the sink out of the region.");
  }
  const std::string label = wiring.label_of(sink, channel);
  if (names_channel && (label.find_first_of("/=") != std::string::npos || label == "..")) {
    throw written.error("to", fmt::format("the channel '{}' cannot be part of a file's name. Give "
                                          "it a sink of its own, with channel = \"{}\".",
                                          label, label));
  }
  return with_channel(written_as, label);
}

void check_format(const Stage& sink, const OutputSpec& output) {
  const Written& written = sink.spec->written;
  if (output.is_capture() && !output.is_raw) {
    throw written.error("to",
                        "a job carries no packets, and records only those of udp:// inputs. Merge "
                        "captures with `tapeline merge`.");
  }
  if ((output.format == OutputFormat::tape || output.is_published()) &&
      sink.content != Content::trades) {
    throw written.error("to",
                        "a .tape, shm:// or nats:// holds only trades. Name a .csv, .jsonl, "
                        ".parquet or .sqlite file.");
  }
  if (sink.spec->settings.source_column &&
      (sink.content == Content::bars || sink.content == Content::rejects)) {
    throw written.error("source_column", "only trades and a table's rows come from one input.");
  }
}

void check_kinds(const Stage& sink, const OutputSpec& output) {
  if (output.is_raw) {
    return;
  }
  const bool holds_all_kinds = output.format == OutputFormat::tape || output.is_published();
  const auto refuse = [&](std::string_view why) {
    return sink.spec->written.error(sink.spec->written.file.empty() ? "" : "to",
                                    fmt::format("{}: {}", output.name(), why));
  };
  if (holds_all_kinds && output.kinds.prevailing) {
    throw refuse(
        "only a table has the columns of <<with-quote>>. Give it <<as=trades,nbbo>>, and add them "
        "when it is read.");
  }
  if (!holds_all_kinds && output.kinds.count() > 1 && output.path != "null:") {
    throw refuse(
        "a table holds one kind of record. Name one with <<as>>, or write a .tape and read each "
        "from that.");
  }
}

std::vector<OutputSpec> specs_for(const Wiring& wiring, const Stage& sink, std::size_t channel) {
  const std::string& folder = wiring.job().settings.folder;
  std::vector<OutputSpec> specs = sink.spec->parsed_outputs.value_or(std::vector<OutputSpec>());
  for (const std::string& written_as : sink.spec->settings.outputs) {
    const std::string argument = argument_for(wiring, sink, channel, written_as);
    OutputSpec& output = specs.emplace_back(
        parse_output(sink.spec->written.at("to"), within(folder, argument), folder));
    output.style.iso_times = sink.spec->settings.iso_times;
    output.is_raw =
        output.is_capture() && std::ranges::any_of(wiring.job().operators, [](const auto& spec) {
          return has_udp_input(spec.settings.inputs);
        });
    check_format(sink, output);
  }
  for (OutputSpec& output : specs) {
    output.kinds = wiring.kinds_of(sink);
    check_kinds(sink, output);
  }
  return specs;
}

/// Moves what some sender lacks from `out` to `dropped`, also for the operator of that name.
void count_shortfalls(Report& report, const Shortfalls& shortfalls, std::string_view sink) {
  std::uint64_t most = 0;
  for (const auto& [trades, loss] : shortfalls) {
    most = std::max(most, trades);
    report.losses.push_back(loss);
    for (Report::Port& port : report.ports) {
      if (std::exchange(port.position, std::nullopt)) {
        report.notes.emplace_back(port.name, "",
                                  "its position has not moved, since an output lacks trades. The "
                                  "next run gives all of this one's again.");
      }
    }
  }
  const auto own = std::ranges::find(report.operators, sink, &Report::Operator::name);
  Ledger* const part = own != report.operators.end() ? &own->ledger : nullptr;
  // Another output may have dropped the same trades.
  most = std::min(most, part != nullptr ? part->out : report.ledger.out);
  for (Ledger* const ledger : {&report.ledger, part}) {
    if (ledger != nullptr) {
      ledger->out -= most;
      ledger->dropped += most;
    }
  }
}

/// Tells where each reader can resume, or has `commit` write that to its file.
void stage_positions(Report& report, feeds::Commit& commit) {
  for (const Report::Port& port : report.ports) {
    if (port.position && !port.position_file.empty()) {
      feeds::nats::stage_position(port.position_file, port.position.value(), commit);
    } else if (port.position) {
      report.notes.emplace_back(port.name, "", "to resume, add ,start=" + *port.position);
    }
  }
}

void stage_stats(feeds::ByteSink& stats, const std::string& json, feeds::Commit& commit) {
  try {
    stats.write(json);
    stats.finish();
    stats.stage(commit);
  } catch (const feeds::OutputClosed&) {
    return;  // That the reader of the statistics has left is no reason to lose the outputs.
  }
}

}  // namespace

JobOutputs::~JobOutputs() = default;

JobOutputs::JobOutputs(const Wiring& wiring) : wiring_(&wiring) {
  const JobSettings& settings = wiring.job().settings;
  std::size_t count = settings.sinks.size() + settings.handlers.size();
  for (std::size_t index = 0; index < wiring.stages().size(); ++index) {
    const Stage& stage = wiring[index];
    for (std::size_t channel = 0; channel < wiring.channels_of(stage); ++channel) {
      if (stage.is(OperatorKind::sink) && stage.runs_in(channel)) {
        const auto& specs = channels_[{index, channel}].specs = specs_for(wiring, stage, channel);
        count += specs.size() -
                 static_cast<std::size_t>(std::ranges::count(specs, "null:", &OutputSpec::path));
      }
    }
  }
  shared_.wants_digest = settings.wants_digest();
  shared_.has_others = all_specs().size() > 1 || count > 1;
  shared_.survivors = count;
}

std::vector<OutputSpec> JobOutputs::all_specs() const {
  std::vector<OutputSpec> all;
  for (const Channel& channel : channels_ | std::views::values) {
    all.insert(all.end(), channel.specs.begin(), channel.specs.end());
  }
  return all;
}

std::vector<Diagnostic> JobOutputs::record(const Plan& timed, Progress& progress) {
  fail_alone_ = timed.has_direct_feeds() && shared_.survivors > 1;
  std::vector<Diagnostic> notes;
  for (auto& [place, channel] : channels_) {
    // The rejects of a replay are those of files, and appear when it ends.
    if (!timed.is_live && (*wiring_)[place.first].content == Content::rejects) {
      if (std::ranges::any_of(channel.specs,
                              [](const auto& one) { return one.rotate.has_value(); })) {
        throw UsageError("the rejects of a replay appear when it ends. Leave rotate= out.");
      }
      continue;
    }
    for (OutputSpec& output : channel.specs) {
      output.fails_alone = fail_alone_;
      if (const auto note = prepare_to_record(output, timed, progress.rotations)) {
        notes.emplace_back(*note);
      }
      if (output.is_raw) {
        recorder_ = make_recorder(output, shared_.survivors, progress);
      }
    }
  }
  return notes;
}

std::vector<Diagnostic> JobOutputs::write_as_batches_come() {
  std::vector<Diagnostic> notes;
  for (auto& [place, channel] : channels_) {
    const BatchOptions& batch = (*wiring_)[place.first].spec->batch;
    for (OutputSpec& output : channel.specs) {
      if (const auto note = output.is_database() || batch.age || batch.idle
                                ? write_as_it_comes(output)
                                : std::nullopt) {
        notes.emplace_back(*note);
      }
    }
  }
  return notes;
}

void JobOutputs::open(const std::vector<std::size_t>& widths, const feeds::nats::Say& say) {
  shared_.say = say;
  for (auto& [place, channel] : channels_) {
    const Stage& sink = (*wiring_)[place.first];
    if (!channel.outputs && (!sink.region || place.second < widths[*sink.region])) {
      channel.outputs.emplace(channel.specs, shared_);
      share_numbers_of(*channel.outputs);
    }
  }
  if (recorder_) {
    recorder_->start();
  }
}

void JobOutputs::await_readers() const {
  for (const Channel& channel : channels_ | std::views::values) {
    if (channel.outputs) {
      channel.outputs->await_readers();
    }
  }
}

void JobOutputs::share_numbers_of(const Outputs& opened) {
  for (const OutputSpec& claimed : opened.specs() | std::views::filter(&OutputSpec::is_claimed)) {
    for (Channel& channel : channels_ | std::views::values) {
      for (OutputSpec& other : channel.specs) {
        other.share_number_of(claimed);
      }
    }
  }
}

Outputs& JobOutputs::use(std::size_t sink, std::size_t channel) {
  Channel& used = channels_.at({sink, channel});
  used.used = true;
  return used.outputs.value();
}

bool JobOutputs::are_private() const noexcept {
  return std::ranges::all_of(channels_ | std::views::values, [](const Channel& channel) {
    return !channel.outputs || channel.outputs->are_private();
  });
}

bool JobOutputs::can_rewind() const noexcept {
  return std::ranges::all_of(channels_ | std::views::values, [](const Channel& channel) {
    return !channel.outputs || channel.outputs->can_rewind();
  });
}

void JobOutputs::rewind() {
  for (Channel& channel : channels_ | std::views::values) {
    if (std::exchange(channel.used, false)) {
      channel.outputs.value().rewind();
    }
  }
}

std::map<std::string, Diagnostic> JobOutputs::failures_of(std::size_t sink) const {
  std::map<std::string, Diagnostic> failures;
  for (const auto& [place, channel] : channels_) {
    const std::vector<Branch> branches = branches_of(channel.specs);
    for (std::size_t branch = 0; place.first == sink && channel.used && branch < branches.size();
         ++branch) {
      if (const std::optional<Diagnostic> failure = channel.outputs.value().failure_of(branch)) {
        failures.emplace(branches[branch].name, *failure);
      }
    }
  }
  return failures;
}

void JobOutputs::commit(Report& report, feeds::ByteSink* stats) {
  if (const std::optional<Diagnostic> loss = recorder_ ? recorder_->finish() : std::nullopt) {
    report.losses.push_back(*loss);
  }
  // Rejects come first: if a kill left an output without them, it would have lost rows silently.
  std::vector<std::pair<Outputs*, std::string_view>> sinks;
  for (const bool rejects : {true, false}) {
    for (auto& [place, channel] : channels_) {
      if (channel.used && ((*wiring_)[place.first].content == Content::rejects) == rejects) {
        sinks.emplace_back(&channel.outputs.value(), (*wiring_)[place.first].spec->name);
      }
    }
  }
  feeds::Commit commit;
  bool awaits_a_broker = false;
  for (Outputs* const outputs : sinks | std::views::keys) {
    outputs->finish();
    awaits_a_broker = awaits_a_broker || outputs->has_sender_that_may_drop();
  }
  const Wording wording = wiring_->job().is_chain() ? as_flag : as_job_key;
  if (std::ranges::any_of(all_specs(), &OutputSpec::is_parquet)) {
    shared_.footer = {{std::string(feeds::parquet_ledger_key), to_json(report, wording)}};
  }
  for (Outputs* const outputs : sinks | std::views::keys) {
    outputs->stage(commit);
  }
  // Such a sender may wait a minute for its broker. It cannot fail, and must hold no output up.
  if (awaits_a_broker) {
    commit.apply();
  }
  for (const auto& [outputs, sink] : sinks) {
    count_shortfalls(report, outputs->await_senders(), sink);
  }
  stage_positions(report, commit);
  if (stats != nullptr) {
    stage_stats(*stats, to_json(report, wording), commit);
  }
  commit.apply();
}

}  // namespace tapeline::engine
