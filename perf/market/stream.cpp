#include "perf/market/stream.hpp"

#include <algorithm>

namespace tapeline::market {
namespace {

constexpr std::size_t longest_prefix = 2;
constexpr std::int64_t least_network_delay = 40 * microsecond;
constexpr std::int64_t network_jitter = 60 * microsecond;

/// Notes that a copy of each record from `sequence` on has arrived.
void receive_from(std::uint64_t sequence, std::int64_t arrival, auto& records) {
  for (auto record = records.rbegin(); record != records.rend() && record->sequence >= sequence;
       ++record) {
    record->received = std::min(record->received.value_or(arrival), arrival);
  }
}

}  // namespace

Stream::Stream(const Channel& channel, const MarketOptions& options, const Clock& clock,
               Capture* capture, Random random)
    : channel_(channel),
      options_(&options),
      clock_(&clock),
      capture_(capture),
      keeps_trades_(options.formats.contains(Format::tables)),
      keeps_changes_(options.formats.contains(Format::quotes)),
      lines_{Line{random.fork()}, Line{random.fork()}} {
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    Line& line = lines_[index];
    const bool packs_apart = channel.framing->packs_apart && index == 1;
    line.packing = packs_apart ? 4 * microsecond : longest_packing;
    line.room = packs_apart ? 900 : channel.framing->room;
    if (capture_) {
      line.number_in_capture = capture_->add_line(channel.group(index));
    }
  }
  send_empty(Packet::Kind::heartbeat, clock.now, 0);
}

bool Stream::send(std::string_view message) {
  catch_up();
  for (Line& line : lines_) {
    if (line.body.size() + longest_prefix + message.size() > line.room) {
      close_packet(line);
    }
  }
  // The lines take turns to draw first, so that recoverable loss spares both alike.
  const std::size_t first = messages_ % 2;
  pack(message, lines_[first], lines_[1 - first]);
  pack(message, lines_[1 - first], lines_[first]);
  ++messages_;
  last_active_ = clock_->now;

  const bool arrives = !lines_[0].lost || !lines_[1].lost;
  if (!arrives) {
    lost_.add(messages_);
  }
  return arrives;
}

bool Stream::send_reset(std::string_view message) {
  const bool arrives = send(message);
  for (Line& line : lines_) {
    close_packet(line, Packet::Kind::reset);
  }
  return arrives;
}

void Stream::flush() {
  for (Line& line : lines_) {
    close_packet(line);
  }
}

void Stream::print(const Print& print, const Unknowns& unknowns) {
  if (report_) {
    report_(print);
  }
  ++trades_;
  if (keeps_trades_) {
    const bool follows_gap = !is_whole_from(last_trade_received_ + 1);
    unwritten_trades_.push_back({print, unknowns, clock_->now, messages_, follows_gap});
  }
  if (is_whole_from(messages_)) {
    last_trade_received_ = messages_;
  }
}

void Stream::catch_up() {
  for (Line& line : lines_) {
    if (line.opened + line.packing < clock_->now) {
      close_packet(line);
    }
  }
  while (last_active_ + second <= clock_->now) {
    send_empty(Packet::Kind::heartbeat, last_active_ + second, options_->loss);
  }
}

void Stream::finish() {
  catch_up();
  flush();
  send_empty(Packet::Kind::heartbeat, clock_->now, 0);
  if (channel_.framing->ends_sessions) {
    send_empty(Packet::Kind::end_of_session, clock_->now + millisecond, 0);
  }
}

void Stream::pack(std::string_view message, Line& line, const Line& other) {
  if (line.count == 0) {
    const bool spared = options_->recoverable_loss && other.count != 0 && other.lost;
    line.lost = line.random.with_chance(options_->loss) && !spared;
    line.opened = clock_->now;
  }
  channel_.framing->append(line.body, line.count, message);
  ++line.count;
}

void Stream::close_packet(Line& line, Packet::Kind kind) {
  if (line.count == 0) {
    return;
  }
  transmit(line, kind);
  if (!line.lost) {
    const std::uint64_t first = messages_ + 1 - line.count;
    receive_from(first, line.last_arrival, unwritten_trades_);
    receive_from(first, line.last_arrival, unwritten_changes_);
  }
  line.count = 0;
}

void Stream::send_empty(Packet::Kind kind, std::int64_t time, double loss) {
  last_active_ = time;
  for (Line& line : lines_) {
    line.lost = line.random.with_chance(loss);
    transmit(line, kind);
  }
}

void Stream::transmit(Line& line, Packet::Kind kind) {
  const std::int64_t sent = last_active_ + publishing_delay;
  const std::int64_t arrival = sent + least_network_delay + line.random.below(network_jitter);
  line.last_arrival = std::max(arrival, line.last_arrival + 1);  // No packet overtakes another.
  ++(line.lost ? lost_packets_ : packets_);
  const Packet packet{kind, messages_ + 1 - line.count, line.count, last_active_, line.bytes_sent};
  line.bytes_sent += line.body.size();
  if (capture_ && !line.lost) {
    const BigEndian header = channel_.framing->header(channel_, packet, line.body);
    capture_->add(line.number_in_capture, line.last_arrival, header.view(), line.body);
  }
  line.body.clear();
}

}  // namespace tapeline::market
