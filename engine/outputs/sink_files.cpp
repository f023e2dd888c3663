#include "engine/outputs/sink_files.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "engine/outputs/commit_run.hpp"
#include "engine/plan/live_spec.hpp"
#include "engine/plan/path_options.hpp"

namespace tapeline::job {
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
  if (output.is_capture()) {
    throw written.error("to", "a job carries no packets. Merge captures with `tapeline merge`.");
  }
  if ((output.format == OutputFormat::tape || output.is_published()) &&
      sink.content != Content::trades) {
    throw written.error(
        "to", "a .tape, shm:// or nats:// holds only trades. Name a .csv, .jsonl or .sqlite file.");
  }
  if (sink.spec->settings.source_column &&
      (sink.content == Content::bars || sink.content == Content::rejects)) {
    throw written.error("source_column", "only trades and a table's rows come from one input.");
  }
}

}  // namespace

SinkFiles::SinkFiles(const Wiring& wiring) : wiring_(&wiring) {
  const std::string& folder = wiring.job().settings.folder;
  for (std::size_t index = 0; index < wiring.stages().size(); ++index) {
    const Stage& stage = wiring[index];
    for (std::size_t channel = 0; channel < wiring.channels_of(stage); ++channel) {
      if (!stage.is(OperatorKind::sink) || !stage.runs_in(channel)) {
        continue;
      }
      for (const std::string& written_as : stage.spec->settings.outputs) {
        const std::string argument = argument_for(wiring, stage, channel, written_as);
        OutputSpec output =
            parse_output(stage.spec->written.at("to"), within(folder, argument), folder);
        output.style.iso_times = stage.spec->settings.iso_times;
        check_format(stage, output);
        channels_[{index, channel}].specs.push_back(std::move(output));
      }
      if (is_lossy(index) &&
          std::ranges::any_of(channels_[{index, channel}].specs, [](const OutputSpec& one) {
            return !one.is_lossy() && !one.is_published();
          })) {
        throw stage.spec->written.error(
            "to", "some may drop and some may not. Give each kind a sink of its own.");
      }
    }
  }
}

std::vector<OutputSpec> SinkFiles::all_specs() const {
  std::vector<OutputSpec> all;
  for (const Channel& channel : channels_ | std::views::values) {
    all.insert(all.end(), channel.specs.begin(), channel.specs.end());
  }
  return all;
}

bool SinkFiles::is_costly(std::size_t sink) const {
  return std::ranges::any_of(channels_.lower_bound({sink, 0})->second.specs,
                             &OutputSpec::is_costly);
}

bool SinkFiles::is_lossy(std::size_t sink) const {
  return std::ranges::any_of(channels_.lower_bound({sink, 0})->second.specs, &OutputSpec::is_lossy);
}

bool SinkFiles::has(std::size_t sink, OutputFormat format) const {
  return std::ranges::count(channels_.lower_bound({sink, 0})->second.specs, format,
                            &OutputSpec::format) > 0;
}

const Outputs& SinkFiles::outputs_of(std::size_t sink, std::size_t channel) const {
  return channels_.at({sink, channel}).outputs.value();
}

std::vector<std::string> SinkFiles::record(const Plan& live) {
  std::vector<std::string> notes;
  for (Channel& channel : channels_ | std::views::values) {
    for (OutputSpec& output : channel.specs) {
      if (const auto note = prepare_to_record(output, live)) {
        notes.push_back(*note);
      }
    }
  }
  return notes;
}

std::vector<std::string> SinkFiles::write_as_batches_come() {
  std::vector<std::string> notes;
  for (auto& [place, channel] : channels_) {
    const BatchOptions& batch = (*wiring_)[place.first].spec->batch;
    for (OutputSpec& output : channel.specs) {
      if (const auto note = output.is_database() || batch.age || batch.idle
                                ? write_as_it_comes(output)
                                : std::nullopt) {
        notes.push_back(*note);
      }
    }
  }
  return notes;
}

void SinkFiles::open(const std::vector<std::size_t>& widths) {
  for (auto& [place, channel] : channels_) {
    const Stage& sink = (*wiring_)[place.first];
    if (!channel.outputs && (!sink.region || place.second < widths[*sink.region])) {
      channel.outputs.emplace(channel.specs, std::nullopt, /*are_all=*/channels_.size() == 1, say);
      share_numbers_of(*channel.outputs);
    }
  }
}

void SinkFiles::share_numbers_of(const Outputs& opened) {
  for (const OutputSpec& claimed : opened.specs() | std::views::filter(&OutputSpec::is_claimed)) {
    for (Channel& channel : channels_ | std::views::values) {
      for (OutputSpec& other : channel.specs) {
        other.share_number_of(claimed);
      }
    }
  }
}

feeds::SinkSetup SinkFiles::use(std::size_t sink, std::size_t channel,
                                const std::vector<std::string>& input_names) {
  Channel& files = channels_.at({sink, channel});
  files.used = true;
  const OperatorSpec& spec = *(*wiring_)[sink].spec;
  return files.outputs.value().for_records(input_names, spec.settings.source_column, spec.batch);
}

bool SinkFiles::are_private() const noexcept {
  return std::ranges::all_of(channels_ | std::views::values, [](const Channel& channel) {
    return !channel.outputs || channel.outputs->are_private();
  });
}

bool SinkFiles::can_rewind() const noexcept {
  return std::ranges::all_of(channels_ | std::views::values, [](const Channel& channel) {
    return !channel.outputs || channel.outputs->can_rewind();
  });
}

void SinkFiles::rewind() {
  for (Channel& channel : channels_ | std::views::values) {
    if (std::exchange(channel.used, false)) {
      channel.outputs.value().rewind();
    }
  }
}

// Rejects first: if a kill left an output without them, it would have lost rows silently.
void SinkFiles::commit(MergeSummary& summary) {
  std::vector<SinkOutputs> sinks;
  for (const bool rejects : {true, false}) {
    for (auto& [place, channel] : channels_) {
      if (channel.used && ((*wiring_)[place.first].content == Content::rejects) == rejects) {
        sinks.push_back({&channel.outputs.value(), (*wiring_)[place.first].spec->name});
      }
    }
  }
  commit_run(sinks, wiring_->job().settings, summary);
}

}  // namespace tapeline::job
