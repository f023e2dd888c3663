#include "feeds/wire/lines/open_streams.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/lines/kinship.hpp"
#include "feeds/wire/lines/stream_ends.hpp"

namespace tapeline::feeds {
namespace {

// A handler keeps a gap open for as long as its server answers, so its recording must be read so.
LineArbiter::Options options_for(const std::vector<Line*>& lines, LineArbiter::Options options) {
  const Provenance provenance = std::ranges::max(lines, {}, &Line::provenance)->provenance;
  options.from_first = provenance == Provenance::line_from_first;
  if (provenance >= Provenance::line_with_server && !is_cut(provenance) && options.longest_lag) {
    options.longest_lag.reset();
    options.reply_wait = std::chrono::minutes(10);
    options.most_held_packets = std::size_t{1} << 20U;
    options.most_held_bytes = options.most_unconfirmed_bytes;
  }
  return options;
}

}  // namespace

// Replies for several MoldUDP64 streams may all come to one port of the requester's. Channels share
// session names, so a line's own packets must never be offered to another stream.
bool OpenStreams::may_be_reply(const Line& line, const Frame& frame) {
  if (line.is_dedicated()) {
    return false;
  }
  if (line.stream == nullptr || frame.kind == Frame::Kind::retransmission) {
    return true;
  }
  const LineArbiter& arbiter = line.stream->arbiter();
  return !is_multicast(line.address) && !arbiter.is_new() && !arbiter.has_seen(frame.session);
}

void OpenStreams::open(std::vector<Line*> lines) {
  std::ranges::sort(lines, {},
                    [](const Line* line) { return std::pair(line->input->number, line->address); });
  const Line& first = *lines.front();
  if (streams_.size() == most_streams) {
    throw FeedError(first.input->name,
                    fmt::format("{}: the captures have more than {} streams. Merge fewer files at "
                                "a time, or choose an address with ,stream=HOST:PORT.",
                                first.address.text(), most_streams));
  }
  std::ranges::for_each(lines, [this](const Line* line) { retire_streams_before(*line); });
  const std::size_t number = streams_.size();
  Stream& stream = streams_.emplace_back(number, first, options_for(lines, options_), *listener_);
  batches_.add_stream();
  const Address lowest = std::ranges::min(lines, {}, &Line::address)->address;
  listener_->on_open(number, *first.transport, *first.input, lowest, stream.postponed());
  std::ranges::stable_sort(lines, {},
                           [](const Line* line) { return line->first.value_or(line->last).now; });
  for (Line* const line : lines) {
    stream.join(*line);
  }
}

// A capture that stops before the close shows no end of its session.
void OpenStreams::retire_streams_before(const Line& line) {
  const std::int64_t start = line.first.value_or(line.last).now;
  for (Stream& stream : streams_) {
    if (stream.last_heard_at(line.address) != Epoch::unsent &&
        start > after(stream.last_line().last.now, overnight)) {
      stream.retire();
    }
  }
}

void OpenStreams::receive(const LineDatagram& datagram, const Frame& frame) {
  catch_up();
  Line& line = *datagram.line;
  Stream* stream = line.stream;
  if (!datagram.fault.empty()) [[unlikely]] {
    stream->receive_malformed(datagram);
    return;
  }
  if (datagram.is_reply && stream != nullptr && frame.kind == Frame::Kind::retransmission) {
    stream->fill(datagram, frame);
  } else if (Stream* const claimant =
                 may_be_reply(line, frame) ? claimant_of(line, frame) : nullptr;
             claimant != nullptr && claimant != stream) {
    stream = claimant;
    stream->fill(datagram, frame);
  } else if (stream != nullptr) {
    if (stream->is_watched()) {
      stream->show_watcher(datagram, frame);
    }
    stream->receive(datagram, frame);
  } else {
    ++line.unclaimed;
    return;
  }
  due_ = std::min(due_, stream->arbiter().due());
}

// A stream that merely lacks those numbers has it only if no other could, and its symbols fit.
Stream* OpenStreams::claimant_of(const Line& line, const Frame& frame) {
  using Claim = LineArbiter::Claim;
  Stream* lacking = nullptr;
  std::size_t lacking_count = 0;
  for (Stream& stream : streams_) {
    const Claim claim =
        &stream.transport() == line.transport ? stream.arbiter().claim(frame) : Claim::none;
    if (claim == Claim::has) {
      return &stream;
    }
    if (claim == Claim::lacks && stream.symbols().admits(frame.messages)) {
      lacking = &stream;
      ++lacking_count;
    }
  }
  return lacking_count == 1 ? lacking : nullptr;
}

void OpenStreams::expire_in_order(std::int64_t now) {
  const auto due = [](Stream& stream) { return stream.arbiter().due(); };
  while (due_ < now) {
    Stream& oldest = *std::ranges::min_element(streams_, {}, due);
    due_ = due(oldest);
    if (due_ < now) {
      oldest.arbiter().expire(due_ + 1);
    }
  }
}

void OpenStreams::finish() {
  // No line has more to send, so none is waited for.
  for (Stream& stream : streams_) {
    stream.arbiter().stop_waiting();
    due_ = std::min(due_, stream.arbiter().due());
  }
  expire(never);
  for (Stream& stream : streams_) {
    stream.finish();
  }
  report_late_joins(streams_);
  report_dead_streams(streams_);
  report_twins();
}

// For lines whose captures were too far apart in time to be compared.
void OpenStreams::report_twins() {
  std::vector<Party> parties;
  for (Stream& stream : streams_) {
    Party party{stream.lines(), &stream, stream.arbiter().sightings()};
    party.sort_sightings();
    const auto is_twin = [&](const Party& other) { return are_twins(party, other); };
    if (const auto twin = std::ranges::find_if(parties, is_twin); twin != parties.end()) {
      const Line& ours = stream.first_line();
      const Line& theirs = twin->stream->first_line();
      ours.input->findings.note(fmt::format(
          "{} carries the same messages as {} in {}, but too far apart in time to be its other "
          "line. Their trades are paired as duplicates, and neither fills the other's gaps. If "
          "their clocks differ, add ,clock_offset=.",
          ours.address.text(), theirs.address.text(), theirs.input->name));
    }
    parties.push_back(std::move(party));
  }
}

}  // namespace tapeline::feeds
