#include "engine/outputs/recordings.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/errors.hpp>

#include "feeds/io/files/numbered_file.hpp"
#include "feeds/wire/live/packet_recorder.hpp"

namespace tapeline::engine {
namespace {

bool has(const OutputSpec& output, std::string_view field) {
  return output.path.find(field) != std::string::npos;
}

/// Whether it is of a kind that can go on in another file.
bool can_rotate(const OutputSpec& output) {
  return output.is_raw || (output.has_writer() && !output.is_database() && !output.is_parquet());
}

void check_rotation(const OutputSpec& output, const feeds::RotationOptions& rotate, bool is_timed) {
  if (!is_timed) {
    throw output.refusal("rotate= is for a live run or a replay. Leave it out.");
  }
  if (!can_rotate(output)) {
    throw output.refusal(
        "rotate= is for tapes, text tables and the raw packets of udp:// inputs. Leave it out.");
  }
  if (!has(output, feeds::number_placeholder) &&
      !(rotate.by_day && has(output, feeds::date_placeholder))) {
    throw output.refusal(
        fmt::format("each file needs a name of its own. Put {} in it, as in "
                    "day-{{date}}-{{n}}.tape.",
                    rotate.by_day ? "{date} or {n}" : "{n}"));
  }
}

std::optional<std::string> prepare_parquet(const OutputSpec& output, const Plan& plan) {
  if (has(output, feeds::date_placeholder) || has(output, feeds::number_placeholder)) {
    throw output.refusal(
        "a Parquet file is whole only when the run ends, so it takes no {date}, {n} or rotate=. "
        "Record a .tape with them, and convert each file with `tapeline merge`.");
  }
  if (!plan.is_live || output.path == "-" || output.path == "null:") {
    return std::nullopt;
  }
  return output.path +
         " appears only when the run ends, so a crash loses it. A .tape is written as the records "
         "come.";
}

void choose_when_full(feeds::nats::SenderOptions& nats, const OutputSpec& output,
                      const Plan& plan) {
  using feeds::nats::WhenFull;
  // What comes from a broker can wait there, so it need not be dropped for mere slowness.
  const WhenFull live = plan.has_direct_feeds() ? WhenFull::drop : WhenFull::drop_in_outage;
  nats.is_live = plan.is_live;
  nats.when_full = output.drops.value_or(plan.is_live) ? live : WhenFull::wait;
  if (output.drops == true) {
    nats.when_full = WhenFull::drop;
  }
  nats.fails_alone = output.fails_alone && nats.when_full != WhenFull::wait;
}

feeds::SeriesOptions series_of(const OutputSpec& output, const Plan& plan,
                               const std::atomic<std::uint32_t>& rotations) {
  const feeds::FeedOptions& feed = plan.inputs.front().feed;
  feeds::RotationOptions rotation = output.rotate.value_or(feeds::RotationOptions());
  rotation.by_day = rotation.by_day || has(output, feeds::date_placeholder);
  rotation.zone = rotation.by_day ? feed.exchange_zone() : feeds::Zone();
  rotation.first_date = feed.date;
  rotation.is_live = plan.is_live;
  rotation.requests = has(output, feeds::number_placeholder) ? &rotations : nullptr;
  return {output.path, output.compression, rotation};
}

}  // namespace

void check_recordings(const std::vector<OutputSpec>& outputs, const Plan* timed) {
  bool has_raw = false;
  for (const OutputSpec& output : outputs) {
    if (output.asks_to_drop() && (timed == nullptr || (output.is_capture() && !output.is_raw))) {
      throw output.refusal(
          "on_full=drop is for the trades of a live run or a replay. Leave it out.");
    }
    if (output.format == OutputFormat::shm && timed != nullptr && timed->is_live &&
        (output.drops == false || output.readers > 0)) {
      throw output.refusal(
          "a live run never waits for a reader. Leave on_full= and readers= out, and "
          "raise ,capacity=.");
    }
    if (output.rotate) {
      check_rotation(output, *output.rotate, timed != nullptr);
    }
    if (output.buffer && !output.is_raw) {
      throw output.refusal("buffer= is for the raw packets of udp:// inputs. Leave it out.");
    }
    if (output.is_raw && output.drops == false) {
      throw output.refusal(
          "raw packets never hold a feed back. Leave on_full= out, and raise ,buffer=.");
    }
    if (output.is_raw && std::exchange(has_raw, true)) {
      throw output.refusal(
          "a run has one raw recording, of all its udp:// inputs. Keep one, and convert "
          "it afterwards with `tapeline merge`.");
    }
  }
}

std::optional<std::string> prepare_to_record(OutputSpec& output, const Plan& plan,
                                             const std::atomic<std::uint32_t>& rotations) {
  if (output.nats) {
    choose_when_full(*output.nats, output, plan);
  }
  if (output.is_published()) {
    return std::nullopt;
  }
  if (output.fails_alone) {
    output.drops = output.drops.value_or(true);
  }
  if (output.is_parquet()) {
    return prepare_parquet(output, plan);
  }
  const bool is_dated = has(output, feeds::date_placeholder);
  const bool is_numbered = has(output, feeds::number_placeholder);
  if (can_rotate(output) && (is_dated || is_numbered)) {
    output.series = series_of(output, plan, rotations);
  }
  const feeds::FeedOptions& feed = plan.inputs.front().feed;
  output.path = feeds::with_date(output.path, feed);
  // A replay's first record may show that it is of another date.
  const bool never_overwrites =
      output.series ? plan.is_live || feed.date : plan.is_live && output.is_binary();
  if (is_numbered) {
    output.pattern = output.path;
    output.path = feeds::free_numbered_name(output.pattern);
  } else if (std::error_code ignored;
             never_overwrites && std::filesystem::is_regular_file(output.path, ignored)) {
    throw output.refusal(
        "it exists, and a recording never overwrites. Put {n} in the name, as in "
        "day-{date}-{n}.tape.");
  }
  output.in_place = output.in_place || is_numbered || output.series;
  std::optional<std::string> note = write_as_it_comes(output);
  if (!note && is_dated && output.is_database()) {
    return output.path + " keeps its date for the whole run, since a database does not rotate.";
  }
  return note;
}

std::unique_ptr<feeds::PacketRecorder> make_recorder(const OutputSpec& output,
                                                     std::atomic<std::size_t>& survivors,
                                                     Progress& progress) {
  constexpr std::size_t usual_buffer = std::size_t{16} << 20U;
  const auto open =
      [output](const std::atomic<bool>& is_ending) -> std::unique_ptr<feeds::ByteSink> {
    if (output.series) {
      return std::make_unique<feeds::FileSeries>(*output.series);
    }
    return feeds::compressed(output.in_place ? feeds::open_in_place(output.path, false)
                                             : feeds::open_output(output.path, &is_ending),
                             output.compression, /*is_followed=*/true);
  };
  return std::make_unique<feeds::PacketRecorder>(
      feeds::PacketRecorder::Setup{.outage = {output.name(), &survivors, progress.say},
                                   .open = open,
                                   .is_pcapng = output.format == OutputFormat::pcapng,
                                   .buffer = output.buffer.value_or(usual_buffer),
                                   .fails_alone = output.fails_alone,
                                   .stop = &progress.stop});
}

}  // namespace tapeline::engine
