// MEMX-UDP 1.1, which carries all the MEMOIR feeds. A packet with no messages has the number of the
// last one that was sent, where a Frame has that of the next.

#include <limits>

#include "feeds/io/bytes/blocks.hpp"
#include "feeds/venues/memx/messages.hpp"
#include "feeds/venues/memx/session_id.hpp"
#include "feeds/venues/memx/venue.hpp"

namespace tapeline::feeds {
namespace memx {
namespace {

enum class PacketType : std::uint8_t { heartbeat, shutdown, data };

constexpr std::size_t packet_header_size = 18;
constexpr std::size_t first_block_at = packet_header_size + 2;

// Other traffic may begin with the header's two fixed bytes, but hardly with two lengths that
// agree.
bool begins_with_message(std::string_view datagram) {
  return datagram.size() >= first_block_at + 4 &&
         wire::big<std::uint16_t>(datagram, first_block_at) ==
             sbe_header_size + wire::big<std::uint16_t>(datagram, first_block_at + 2);
}

std::string_view split_body(std::string_view datagram, PacketType type, Frame& frame) {
  if (type != PacketType::data) {
    if (frame.sequence++ == std::numeric_limits<std::uint64_t>::max()) {
      return "its sequence number is null";
    }
    return datagram.size() == packet_header_size ? "" : "it is a heartbeat with more than a header";
  }
  if (datagram.size() < first_block_at) {
    return "it has no count of its messages";
  }
  return split_blocks<std::endian::big>(datagram.substr(first_block_at),
                                        wire::big<std::uint16_t>(datagram, packet_header_size),
                                        frame.messages);
}

[[gnu::flatten]] std::string_view split(std::string_view datagram, Frame& frame) {
  frame.messages.clear();
  frame.session = {};
  if (datagram.size() < packet_header_size) {
    return "it is shorter than a MEMX-UDP header";
  }
  const auto type = static_cast<PacketType>(datagram[0]);
  if (type > PacketType::data || wire::big<std::uint8_t>(datagram, 1) != packet_header_size) {
    return "it does not begin with a MEMX-UDP header";
  }
  frame.kind = type == PacketType::shutdown ? Frame::Kind::end_of_session : Frame::Kind::data;
  frame.sequence = wire::big<std::uint64_t>(datagram, 10);
  frame.sent.reset();
  frame.restates = false;
  const std::string_view fault = split_body(datagram, type, frame);
  if (fault.empty() || begins_with_message(datagram)) {
    frame.session = session_named(datagram.substr(2));
  }
  return fault;
}

std::string join(const Frame& frame) {
  const auto header = [&frame](PacketType type, std::uint64_t sequence) {
    std::string bytes{static_cast<char>(type), static_cast<char>(packet_header_size)};
    wire::append_big<std::uint64_t>(bytes.append(id_of(frame.session)), sequence);
    return bytes;
  };
  if (frame.messages.empty()) {
    const bool ends = frame.kind == Frame::Kind::end_of_session;
    return frame.sequence == 0
               ? ""
               : header(ends ? PacketType::shutdown : PacketType::heartbeat, frame.sequence - 1);
  }
  std::string packet = header(PacketType::data, frame.sequence);
  wire::append_big<std::uint16_t>(packet, frame.messages.size());
  for (const std::string_view message : frame.messages) {
    wire::append_big<std::uint16_t>(packet, message.size());
    packet.append(message);
  }
  return packet;
}

// A session status is the only message that is too short to name a security.
bool is_distinctive(std::string_view message) { return message.size() >= security_end; }

}  // namespace
}  // namespace memx

const Transport memx_udp{.name = "MEMX-UDP",
                         .split = memx::split,
                         .is_distinctive = memx::is_distinctive,
                         .replay = &memx_gap_fill,
                         .join = memx::join,
                         .blank = memx::blank_message};

}  // namespace tapeline::feeds
