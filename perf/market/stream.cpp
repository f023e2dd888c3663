#include "perf/market/stream.hpp"

#include <algorithm>

#include "perf/market/bytes.hpp"

namespace tapeline::market {
namespace {

constexpr std::size_t pillar_header = 16;
constexpr std::size_t mold_length_prefix = 2;
constexpr std::int64_t publishing_delay = 2 * microsecond;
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

Group Channel::group(std::size_t line) const noexcept {
  const auto site = static_cast<std::uint8_t>(static_cast<int>(venue) + 1);
  const auto host = static_cast<std::uint8_t>(line + 1);
  return {{239, site, number, host},
          static_cast<std::uint16_t>(31'000 + site * 100 + number * 10 + host)};
}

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
    // Pillar's lines carry the same packets. MoldUDP64 promises only the same messages.
    const bool packs_apart = is_mold() && index == 1;
    line.packing = packs_apart ? 4 * microsecond : longest_packing;
    line.room = packs_apart ? 900 : 1'380;
    if (capture_) {
      line.number_in_capture = capture_->add_line(channel.group(index));
    }
  }
  send_empty(Kind::heartbeat, clock.now, 0);
}

bool Stream::send(std::string_view message) {
  catch_up();
  for (Line& line : lines_) {
    if (line.body.size() + mold_length_prefix + message.size() > line.room) {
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
    close_packet(line, Kind::reset);
  }
  return arrives;
}

void Stream::print(const Print& print, const Unknowns& unknowns) {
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
    send_empty(Kind::heartbeat, last_active_ + second, options_->loss);
  }
}

void Stream::finish() {
  catch_up();
  for (Line& line : lines_) {
    close_packet(line);
  }
  send_empty(Kind::heartbeat, clock_->now, 0);
  if (is_mold()) {
    send_empty(Kind::end_of_session, clock_->now + millisecond, 0);
  }
}

void Stream::pack(std::string_view message, Line& line, const Line& other) {
  if (line.count == 0) {
    const bool spared = options_->recoverable_loss && other.count != 0 && other.lost;
    line.lost = line.random.with_chance(options_->loss) && !spared;
    line.opened = clock_->now;
  }
  if (is_mold()) {
    line.body += static_cast<char>(message.size() >> 8);
    line.body += static_cast<char>(message.size());
  }
  line.body += message;
  ++line.count;
}

void Stream::close_packet(Line& line, Kind kind) {
  if (line.count == 0) {
    return;
  }
  transmit(line, kind);
  if (!line.lost) {
    const std::uint64_t first = messages_ + 1 - line.count;
    receive_from(first, line.last_arrival, unwritten_trades_);
    receive_from(first, line.last_arrival, unwritten_changes_);
  }
  line.body.clear();
  line.count = 0;
}

void Stream::send_empty(Kind kind, std::int64_t time, double loss) {
  last_active_ = time;
  for (Line& line : lines_) {
    line.lost = line.random.with_chance(loss);
    transmit(line, kind);
  }
}

void Stream::transmit(Line& line, Kind kind) {
  const std::int64_t sent = last_active_ + publishing_delay;
  const std::int64_t arrival = sent + least_network_delay + line.random.below(network_jitter);
  line.last_arrival = std::max(arrival, line.last_arrival + 1);  // No packet overtakes another.
  ++(line.lost ? lost_packets_ : packets_);
  if (capture_ && !line.lost) {
    capture(line, kind, sent);
  }
}

void Stream::capture(const Line& line, Kind kind, std::int64_t sent) {
  const std::uint64_t sequence = messages_ + 1 - line.count;
  if (is_mold()) {
    BigEndian header;
    header.text(channel_.session, 10).u64(sequence);
    header.u16(kind == Kind::end_of_session ? 0xffff : line.count);
    capture_->add(line.number_in_capture, line.last_arrival, header.view(), line.body);
  } else {
    constexpr std::array delivery_flags{11, 1, 12};  // In the order of Kind.
    LittleEndian header;
    header.u16(pillar_header + line.body.size()).u8(delivery_flags[static_cast<std::size_t>(kind)]);
    header.u8(line.count).u32(sequence).u32(sent / second).u32(sent % second);
    capture_->add(line.number_in_capture, line.last_arrival, header.view(), line.body);
  }
}

}  // namespace tapeline::market
