#include "feeds/venues/cboe/unit_header.hpp"

#include <algorithm>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/venues/cboe/messages.hpp"
#include "feeds/venues/cboe/venue.hpp"

namespace tapeline::feeds {
namespace cboe {

std::string_view split_block(std::string_view block, std::vector<std::string_view>& messages) {
  messages.clear();
  if (block.size() < header_size) {
    return "it is shorter than a Cboe unit header";
  }
  if (wire::little<std::uint16_t>(block, 0) != block.size()) {
    return "its length is not the one in its header";
  }
  std::string_view body = block.substr(header_size);
  for (auto count = wire::little<std::uint8_t>(block, 2); count > 0; --count) {
    if (body.empty()) {
      return "it holds fewer messages than its header counts";
    }
    const std::size_t size = wire::little<std::uint8_t>(body, 0);
    if (size < 2 || size > body.size()) {
      return size < 2 ? "a message is too short to have a type" : "a message runs past its end";
    }
    messages.emplace_back(body.data(), size);
    body.remove_prefix(size);
  }
  return body.empty() ? "" : "bytes follow its last message";
}

std::string block_of(std::uint8_t unit, std::uint64_t sequence,
                     std::span<const std::string_view> messages) {
  std::string block{'\0', '\0', static_cast<char>(messages.size()), static_cast<char>(unit)};
  wire::append_little<std::uint32_t>(block, on_the_wire(sequence));
  for (const std::string_view message : messages) {
    block.append(message);
  }
  wire::put_little(block.data(), static_cast<std::uint16_t>(block.size()));
  return block;
}

namespace {

/// Cboe has no message of type 0, and asks its clients to pass over types that they do not know.
constexpr std::string_view blank_message{"\2\0", 2};

// The rest are times and states, which two venues could both send under one number.
bool is_distinctive(std::string_view message) {
  return message.size() >= 2 && Message(message).action() <= Action::trade_break;
}

std::string_view split_datagram(std::string_view datagram, Frame& frame) {
  frame.session = {};
  if (const std::string_view fault = split_block(datagram, frame.messages); !fault.empty()) {
    return fault;
  }
  const auto unit = wire::little<std::uint8_t>(datagram, 3);
  if (unit == 0) {
    return "its unit is 0";
  }
  frame.session = session_of_channel(unit);
  frame.sequence = wire::little<std::uint32_t>(datagram, 4);
  // Cboe sends no order or trade without a number. One that comes so must not vanish unseen.
  const bool is_aside = frame.sequence == 0 && std::ranges::none_of(frame.messages, is_distinctive);
  frame.kind = is_aside ? Frame::Kind::aside : Frame::Kind::data;
  frame.sent.reset();
  frame.restates = false;
  return {};
}

std::string join_datagram(const Frame& frame) {
  return frame.kind == Frame::Kind::data
             ? block_of(channel_of(frame.session), frame.sequence, frame.messages)
             : "";
}

}  // namespace
}  // namespace cboe

const Transport pitch_transport{.name = "Cboe",
                                .split = cboe::split_datagram,
                                .is_distinctive = cboe::is_distinctive,
                                .replay = &pitch_gap_proxy,
                                .join = cboe::join_datagram,
                                .blank = cboe::blank_message,
                                .highest_sequence = cboe::highest_sequence};

}  // namespace tapeline::feeds
