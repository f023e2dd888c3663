#include "feeds/wire/cuts/capture_cut.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "feeds/wire/capture/datagram_writer.hpp"
#include "feeds/wire/capture/layout.hpp"
#include "feeds/wire/cuts/playback.hpp"
#include "feeds/wire/cuts/stream_cut.hpp"
#include "feeds/wire/cuts/stream_survey.hpp"
#include "feeds/wire/lines/stream.hpp"

namespace tapeline::feeds {
namespace {

void require_alike(const FeedInput& first, const FeedInput& input) {
  if (!are_read_alike(first.options, input.options) ||
      first.options.clock_offset != input.options.clock_offset) {
    throw UsageError(input.name,
                     fmt::format("its options are not those of {}, and one cut is read with one "
                                 "set of options. Cut each into a file of its own.",
                                 first.name));
  }
}

// In one file, two streams at one address would be read as one that had lost messages.
void give_each_an_address(std::span<StreamPlan> plans, Findings& findings) {
  std::set<Address> taken;
  std::vector<StreamPlan*> clashing;
  for (StreamPlan& plan : plans) {
    if (plan.is_in_cut() && !taken.insert(plan.address).second) {
      clashing.push_back(&plan);
    }
  }
  for (StreamPlan* const plan : clashing) {
    const std::string was = plan->address.text();
    while (!taken.insert(plan->address).second) {
      ++plan->address.port;
    }
    findings.note(fmt::format("several streams were sent to {}, so in the cut one goes to {}.", was,
                              plan->address.text()));
  }
}

/// Writes the streams' packets in the order in which their messages could be decoded.
class CutFile {
 public:
  CutFile(ByteSink& file, bool is_pcapng)
      : file_(&file),
        writer_(is_pcapng),
        latest_time_(is_pcapng ? never : (std::int64_t{nanoseconds_per_second} << 32U) - 1) {}

  /// Takes those that they have made so far, and returns how many.
  std::size_t write(std::span<const std::unique_ptr<StreamCut>> streams) {
    std::vector<std::pair<const StreamCut*, CutPacket>> packets;
    for (const std::unique_ptr<StreamCut>& stream : streams) {
      for (CutPacket& packet : stream->packets().take()) {
        packets.emplace_back(stream.get(), std::move(packet));
      }
    }
    std::ranges::stable_sort(packets, {}, [](const auto& one) { return one.second.turn; });
    for (const auto& [stream, packet] : packets) {
      if (packet.time < 0 || packet.time > latest_time_) {
        throw FeedError(stream->input().name,
                        "a packet's time is before 1970, or after February 2106, which only a "
                        ".pcapng file can hold. Leave it out with <<from>> or <<to>>.");
      }
      writer_.add(packet.time, stream->plan().address, stream->provenance(), packet.payload);
      if (writer_.is_full()) {
        flush();
      }
    }
    return packets.size();
  }
  void flush() { writer_.write_to(*file_); }

 private:
  ByteSink* file_;
  DatagramWriter writer_;
  std::int64_t latest_time_;
};

}  // namespace

std::vector<StreamPlan> plan_cut(std::span<const Capture> captures, const CutOptions& options) {
  NameTable names;
  const TradeSchema schema{.names = &names};
  const FeedInput* first = nullptr;
  Playback<StreamSurvey> playback(
      captures, options.gap_wait, options.workers, [&](const auto& its) {
        first = first != nullptr ? first : its.input;
        require_alike(*first, *its.input);
        return std::make_unique<StreamSurvey>(*its.transport, its.address, *its.input, schema,
                                              static_cast<std::uint32_t>(its.stream),
                                              *its.postponed, options.selection);
      });
  while (playback.step()) {
  }
  std::vector<StreamPlan> plans;
  for (const std::unique_ptr<StreamSurvey>& survey : playback.readers()) {
    const Frame::Session name = playback.lines().first_session(plans.size());
    plans.emplace_back(survey->finish()).first_session = name;
  }
  give_each_an_address(plans, captures.front().input->findings);
  return plans;
}

WrittenCut write_cut(std::span<const Capture> captures, std::span<const StreamPlan> plans,
                     const CutOptions& options, ByteSink& file) {
  const StreamPlan unforeseen;  // A file may have grown since the first reading.
  Playback<StreamCut> playback(captures, options.gap_wait, options.workers, [&](const auto& its) {
    return std::make_unique<StreamCut>(its.stream < plans.size() ? plans[its.stream] : unforeseen,
                                       *its.transport, *its.input, options.renumbers);
  });
  const auto is_done = [&] {
    const std::span streams = playback.readers();
    return std::ranges::all_of(streams, &StreamCut::is_done) &&
           std::ranges::none_of(plans.subspan(std::min(streams.size(), plans.size())),
                                &StreamPlan::is_in_cut);
  };
  WrittenCut written;
  CutFile cut(file, options.is_pcapng);
  for (bool has_more = true; !is_done(); written.packets += cut.write(playback.readers())) {
    if (!has_more) {
      throw FeedError(captures.front().input->name,
                      "the captures changed while they were being cut. Cut a copy of them.");
    }
    has_more = playback.step();
  }
  cut.flush();
  for (const std::unique_ptr<StreamCut>& stream : playback.readers()) {
    if (stream->packets().was_crowded()) {
      written.notes.emplace_back(
          stream->input().name, "",
          fmt::format("{}: its numbers had only just started again, and left too few for what the "
                      "cut restates. So until they next do, seq is higher than in the whole.",
                      stream->plan().address.text()));
    }
  }
  return written;
}

}  // namespace tapeline::feeds
