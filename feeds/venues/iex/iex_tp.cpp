// IEX-TP version 1, which carries TOPS, DEEP and DEEP+.

#include <algorithm>

#include "feeds/io/bytes/blocks.hpp"
#include "feeds/venues/iex/packets.hpp"
#include "feeds/venues/iex/venue.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t header_size = 40;
constexpr std::uint16_t tops_1_5 = 0x8002;
constexpr std::uint16_t deep_plus = 0x8005;

std::string_view split(std::string_view datagram, Frame& frame) {
  frame.messages.clear();
  frame.session = {};
  if (datagram.size() < header_size) {
    return "it is shorter than an IEX-TP header";
  }
  if (datagram.front() != 1) {
    return "its IEX-TP version is not 1";
  }
  const auto protocol = wire::little<std::uint16_t>(datagram, 2);
  if (protocol < tops_1_5 || protocol > deep_plus) {
    return "its IEX-TP protocol is not TOPS, DEEP or DEEP+";
  }
  // TOPS and DEEP share a session id, so the protocol and the channel are part of the name.
  std::ranges::copy(datagram.substr(2, 10), frame.session.begin());
  if (wire::little<std::uint16_t>(datagram, 12) != datagram.size() - header_size) {
    return "its length is not the one in its header";
  }
  const auto sequence = wire::little<std::int64_t>(datagram, 24);
  if (sequence < 0) {
    return "its sequence number is negative";
  }
  frame.kind = Frame::Kind::data;
  frame.sequence = static_cast<std::uint64_t>(sequence);
  frame.sent = wire::little<std::int64_t>(datagram, 32);
  frame.restates = false;
  return split_blocks<std::endian::little>(
      datagram.substr(header_size), wire::little<std::uint16_t>(datagram, 14), frame.messages);
}

std::string join(const Frame& frame) {
  return frame.kind == Frame::Kind::data
             ? iex::packet_of(frame.session, frame.sequence, frame.sent.value_or(0), frame.messages)
             : "";
}

bool is_distinctive(std::string_view message) { return !message.empty() && message.front() != 'S'; }

}  // namespace

const Transport iex_transport{.name = "IEX-TP",
                              .split = split,
                              .is_distinctive = is_distinctive,
                              .replay = &iex_gap_fill,
                              .join = join};

}  // namespace tapeline::feeds
