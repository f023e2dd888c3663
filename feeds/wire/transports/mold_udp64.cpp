// MoldUDP64 1.00, which carries most of Nasdaq's feeds.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/bytes/blocks.hpp"
#include "feeds/io/input/catalogue.hpp"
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

bool is_distinctive(std::string_view message) {
  const auto has_in_common = [message](const Protocol* protocol) {
    return protocol->is_common != nullptr && protocol->is_common(message);
  };
  return !message.empty() && std::ranges::none_of(catalogue().protocols, has_in_common);
}

}  // namespace

const Transport mold_udp64{.name = "MoldUDP64",
                           .split = split,
                           .is_distinctive = is_distinctive,
                           .replay = &mold_replay,
                           .join = join};

}  // namespace tapeline::feeds

std::string_view tapeline::split_mold_udp64(std::string_view datagram, Frame& frame) {
  return feeds::split(datagram, frame);
}
