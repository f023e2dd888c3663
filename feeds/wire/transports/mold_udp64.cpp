// MoldUDP64 1.00, which carries ITCH and the PHLX options feeds.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/bytes/blocks.hpp"
#include "feeds/io/input/recovery_service.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t header_size = 20;
constexpr std::size_t session_size = 10;
constexpr std::uint16_t end_of_session = 0xffff;

// The header has no magic number, so this is what tells it from other traffic.
bool begins_with_session(std::string_view header) {
  using Letters [[gnu::vector_size(16)]] = unsigned char;
  Letters letters;
  std::memcpy(&letters, header.data(), sizeof letters);
  const auto others =
      std::bit_cast<std::array<std::uint64_t, 2>>((letters != 0) & (letters - ' ' > '~' - ' '));
  return (others[0] | (others[1] << (8 * (sizeof letters - session_size)))) == 0;
}

[[gnu::flatten]] std::string_view split(std::string_view datagram, Frame& frame) {
  frame.messages.clear();
  frame.session = {};
  if (datagram.size() < header_size) {
    return "it is shorter than a MoldUDP64 header";
  }
  if (!begins_with_session(datagram)) {
    return "its MoldUDP64 session name is not text";
  }
  const auto count = wire::big<std::uint16_t>(datagram, 18);
  const bool ends = count == end_of_session;
  const std::string_view fault = split_blocks<std::endian::big>(datagram.substr(header_size),
                                                                ends ? 0 : count, frame.messages);
  if (!fault.empty()) {
    return fault;
  }
  frame.kind = ends ? Frame::Kind::end_of_session : Frame::Kind::data;
  std::memcpy(frame.session.data(), datagram.data(), session_size);
  frame.sequence = wire::big<std::uint64_t>(datagram, 10);
  frame.sent.reset();
  frame.restates = false;
  return {};
}

std::string join(const Frame& frame) {
  std::string packet(frame.session.data(), session_size);
  wire::append_big<std::uint64_t>(packet, frame.sequence);
  wire::append_big<std::uint16_t>(
      packet, frame.kind == Frame::Kind::end_of_session ? end_of_session : frame.messages.size());
  for (const std::string_view message : frame.messages) {
    wire::append_big<std::uint16_t>(packet, message.size());
    packet.append(message);
  }
  return packet;
}

// PHLX sends its clock, events, directory and halts to trade and quote channels alike. The lengths
// tell those from ITCH's messages of the same letters.
bool is_distinctive(std::string_view message) {
  if (message.empty()) {
    return false;
  }
  switch (message.front()) {
    case 'S':
    case 'T':
    case 'M':
    case 'm':
      return false;
    case 'D':
    case 'R':
      return message.size() != 39 && message.size() != 40;
    case 'H':
      return message.size() != 10 && message.size() != 16;
    case 'O':
      return message.size() != 10;
    case 'L':
      return message.size() != 13;
    default:
      return true;
  }
}

// The last system event, as ITCH and the options feeds lay it out.
bool is_close(std::string_view message) {
  return message.starts_with('S') && ((message.size() == 12 && message[11] == 'C') ||
                                      (message.size() == 8 && message[5] == 'C'));
}

}  // namespace

const Transport mold_udp64{.name = "MoldUDP64",
                           .split = split,
                           .is_distinctive = is_distinctive,
                           .is_close = is_close,
                           .replay = &mold_replay,
                           .join = join};

}  // namespace tapeline::feeds

std::string_view tapeline::split_mold_udp64(std::string_view datagram, Frame& frame) {
  return feeds::split(datagram, frame);
}
