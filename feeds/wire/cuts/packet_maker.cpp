#include "feeds/wire/cuts/packet_maker.hpp"

#include <ranges>

#include "feeds/wire/lines/placement.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_messages = 255;
/// With any transport's header, a packet is within the 1,400 bytes that NYSE allows itself.
constexpr std::size_t most_bytes = 1360;
constexpr std::size_t length_size = 2;
/// The nanoseconds between a prologue's packets, so that a replay of it floods no socket.
constexpr std::int64_t prologue_spacing = 20'000;

}  // namespace

void PacketMaker::open(const Frame::Session& session, std::uint64_t next,
                       std::span<const std::string> prologue, bool is_whole) {
  frame_.session = session;
  if (next != 0) {
    was_crowded_ = !renumbers_ && next <= prologue.size();
    const std::uint64_t lowest = is_whole ? 1 : 2;
    frame_.sequence = renumbers_ || was_crowded_ ? lowest : next - prologue.size();
  }
  for (const std::string& message : prologue) {
    keep(message);
  }
  flush();
  source_next_ = next;
  std::int64_t time = stamp.time;
  for (CutPacket& packet : made_ | std::views::reverse) {
    packet.time = time;
    time -= time >= prologue_spacing ? prologue_spacing : 0;
  }
}

void PacketMaker::start_session(const Frame::Session& session) {
  frame_.session = session;
  frame_.sequence = source_next_ = 1;
}

void PacketMaker::end_session() {
  if (has_begun_ && source_next_ != 0) {
    finish();
    make(Frame::Kind::end_of_session);
  }
}

void PacketMaker::go_to(std::uint64_t sequence) {
  if (sequence <= source_next_) {
    return;
  }
  flush();
  if (!has_begun_) {
    make();  // With nothing before it, the gap would pass for a late join.
  }
  const std::uint64_t before = std::exchange(source_next_, sequence);
  frame_.sequence += sequence - before;
  if (is_far_past(sequence, before)) {
    make();  // A long leap is believed only when a second packet agrees with it.
  }
  hides_gap_ = true;
}

void PacketMaker::skip(std::uint64_t first, std::uint64_t last) {
  if (first == source_next_) {
    go_to(last + 1);
  }
}

void PacketMaker::keep(std::string_view message) {
  append(message);
  has_kept_ = true;
}

void PacketMaker::leave_out() {
  if (source_next_ == 0) {
    return;
  }
  if (renumbers_) {
    ++source_next_;
  } else {
    append(transport_->blank);
  }
}

void PacketMaker::end_packet() {
  if (has_kept_) {
    make();
  }
}

void PacketMaker::finish() {
  if (!sizes_.empty() || hides_gap_) {
    make();
  }
}

void PacketMaker::append(std::string_view message) {
  if (sizes_.size() == most_messages ||
      bytes_.size() + message.size() + (length_size * (sizes_.size() + 1)) > most_bytes) {
    flush();
  }
  bytes_.append(message);
  sizes_.push_back(message.size());
  source_next_ += source_next_ != 0 ? 1 : 0;
}

void PacketMaker::flush() {
  if (!sizes_.empty()) {
    make();
  }
}

void PacketMaker::make(Frame::Kind kind) {
  frame_.kind = kind;
  frame_.sent = stamp.sent;
  frame_.restates = stamp.restates;
  frame_.messages.clear();
  std::string_view rest = bytes_;
  for (const std::size_t size : sizes_) {
    frame_.messages.push_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  if (std::string payload = transport_->join(frame_); !payload.empty()) {
    made_.push_back({stamp.turn, stamp.time, std::move(payload)});
  }
  frame_.sequence += frame_.sequence != 0 ? sizes_.size() : 0;
  bytes_.clear();
  sizes_.clear();
  has_begun_ = true;
  has_kept_ = hides_gap_ = false;
}

}  // namespace tapeline::feeds
