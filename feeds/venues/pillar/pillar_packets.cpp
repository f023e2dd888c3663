// The packets of NYSE's XDP and Pillar feeds. A message includes its size and type.

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/venues/pillar/requests.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t header_size = 16;
constexpr std::size_t message_header_size = 4;
constexpr std::uint8_t failover_flag = 10;
/// NYSE has no message of type 0, and asks its clients to pass over types that they do not know.
constexpr std::string_view blank_message{"\4\0\0\0", message_header_size};

constexpr std::uint16_t sequence_reset = 1;
constexpr std::uint16_t time_reference = 2;
constexpr std::uint16_t symbol_mapping = 3;
constexpr std::uint16_t symbol_clear = 32;
constexpr std::uint16_t security_status = 34;

std::optional<Frame::Kind> kind_of(std::uint8_t flag) {
  if (flag == 1 || (flag >= failover_flag && flag <= 12)) {
    return Frame::Kind::data;
  }
  if (flag == 13 || flag == 15) {
    return Frame::Kind::retransmission;
  }
  if (flag >= 17 && flag <= 21) {
    return Frame::Kind::aside;
  }
  return std::nullopt;
}

std::string_view split(std::string_view datagram, Frame& frame) {
  frame.messages.clear();
  frame.session = {};
  if (datagram.size() < header_size) {
    return "it is shorter than a Pillar header";
  }
  if (wire::little<std::uint16_t>(datagram, 0) != datagram.size()) {
    return "its length is not the one in its header";
  }
  const auto flag = wire::little<std::uint8_t>(datagram, 2);
  const std::optional<Frame::Kind> kind = kind_of(flag);
  if (!kind) {
    return "its delivery flag is not one of Pillar's";
  }
  bool resets = false;
  std::string_view body = datagram.substr(header_size);
  for (auto count = wire::little<std::uint8_t>(datagram, 3); count > 0; --count) {
    if (body.size() < message_header_size) {
      return "it holds fewer messages than its header counts";
    }
    const std::size_t size = wire::little<std::uint16_t>(body, 0);
    if (size < message_header_size) {
      return "a message is shorter than its own header";
    }
    if (size > body.size()) {
      return "a message runs past its end";
    }
    resets |= wire::little<std::uint16_t>(body, 2) == sequence_reset;
    frame.messages.emplace_back(body.data(), size);
    body.remove_prefix(size);
  }
  frame.kind = resets && *kind == Frame::Kind::data ? Frame::Kind::reset : *kind;
  frame.sequence = wire::little<std::uint32_t>(datagram, 4);
  frame.sent = std::int64_t{wire::little<std::uint32_t>(datagram, 8)} * 1'000'000'000 +
               wire::little<std::uint32_t>(datagram, 12);
  frame.restates = flag == failover_flag;
  return body.empty() ? "" : "bytes follow its last message";
}

pillar::Flag flag_of(const Frame& frame) {
  if (frame.messages.empty()) {
    return pillar::Flag::heartbeat;
  }
  if (frame.sequence == 1 && wire::little<std::uint16_t>(frame.messages[0], 2) == sequence_reset) {
    return pillar::Flag::reset;
  }
  return frame.restates ? pillar::Flag::failover : pillar::Flag::original;
}

std::string join(const Frame& frame) {
  return frame.kind == Frame::Kind::data ? pillar::packet_of(flag_of(frame), frame.sequence,
                                                             frame.sent.value_or(0), frame.messages)
                                         : "";
}

// Every product of one market opens its day with the same symbols and their states. A reset names
// its product and channel.
bool is_distinctive(std::string_view message) {
  if (message.size() < message_header_size || message == blank_message) {
    return false;
  }
  const auto type = wire::little<std::uint16_t>(message, 2);
  return type != time_reference && type != symbol_mapping && type != symbol_clear &&
         type != security_status;
}

}  // namespace

const Transport pillar_transport{.name = "Pillar",
                                 .split = split,
                                 .is_distinctive = is_distinctive,
                                 .replay = &pillar_retransmission,
                                 .join = join,
                                 .blank = blank_message};

}  // namespace tapeline::feeds
