#include "feeds/wire/lines/stream_ends.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <fmt/core.h>

namespace tapeline::feeds {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t dead_after = 60 * second;
constexpr std::size_t most_named = 3;

// When anything last came to each address, in whichever file.
using LastHeard = std::map<Address, std::int64_t>;

// The latest packet of the other streams in a line's capture, or in the files that carry it on.
std::int64_t others_heard(const Line& ours, const std::vector<const Line*>& neighbours,
                          const LastHeard& last_heard) {
  std::int64_t latest = ours.last.now;
  for (const Line* const other : neighbours) {
    if (other->stream != ours.stream) {
      latest = std::max(latest, other->stream->last_heard_at(other->address));
    }
  }
  // A stream that begins at its address has taken its place.
  return last_heard.at(ours.address) > ours.last.now ? ours.last.now : latest;
}

}  // namespace

void report_dead_streams(const std::deque<Stream>& streams) {
  LastHeard last_heard;
  std::map<const FeedInput*, std::vector<const Line*>> lines_in;
  for (const Stream& stream : streams) {
    for (const Line* const line : stream.lines()) {
      std::int64_t& heard = last_heard.try_emplace(line->address, line->last.now).first->second;
      heard = std::max(heard, line->last.now);
      lines_in[line->input].push_back(line);
      for (const FeedInput* const input : line->later_inputs) {
        lines_in[input].push_back(line);
      }
    }
  }
  for (const Stream& stream : streams) {
    if (stream.has_closed() || !stream.was_steady() || is_cut(stream.first_line().provenance)) {
      continue;
    }
    const Line& last = stream.last_line();
    const std::int64_t others = others_heard(last, lines_in[last.last_input()], last_heard);
    if (others > after(last.last.now, dead_after)) {
      last.last_input()->findings.loss(fmt::format(
          "{} stops{} with no close, {} s before the other streams do, so its later trades are "
          "missing. Add a capture of the other line, or pass <<allow-loss>>.",
          last.address.text(),
          last.numbered ? fmt::format(" after message {}", last.last.sequence - 1) : "",
          (others / second) - (last.last.now / second)));
    }
  }
}

void report_late_joins(const std::deque<Stream>& streams) {
  std::map<FeedInput*, std::vector<const Stream*>> late;
  for (const Stream& stream : streams) {
    if (stream.late_join() != 0) {
      late[stream.first_line().input].push_back(&stream);
    }
  }
  for (const auto& [input, its_streams] : late) {
    std::string named;
    for (const Stream* const stream :
         std::span(its_streams).first(std::min(its_streams.size(), most_named))) {
      named += fmt::format("{}{} at message {}", named.empty() ? "" : ", ",
                           stream->first_line().address.text(), stream->late_join());
    }
    if (its_streams.size() > most_named) {
      named += fmt::format(" and {} more streams", its_streams.size() - most_named);
    }
    input->findings.note(fmt::format("it joins {}, so it has no earlier trades.", named));
  }
}

}  // namespace tapeline::feeds
