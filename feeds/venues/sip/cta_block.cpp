// The blocks in which CTA sends its trades (CTS) and its quotes (CQS), in versions 0 and 2.

#include "feeds/venues/sip/cta_block.hpp"

#include <array>
#include <numeric>

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/sip/venue.hpp"

namespace tapeline::feeds {
namespace sip {
namespace {

constexpr std::size_t block_header_size = 20;
constexpr std::size_t checksum_at = 18;
constexpr std::size_t place_at = 13;
/// It also has the time, which is new whenever a control message is repeated under its number.
constexpr std::size_t varying_head = place_at + 1;
constexpr char numbers_blocks = 0;
constexpr char numbers_messages = 2;

/// Its category is 0, which CTA does not use.
constexpr std::array<char, cta_header_size> blank_bytes{0, cta_header_size};
constexpr std::array<char, cta_header_size> integrity_bytes{0, cta_header_size, 'C', 'T', 'S'};

std::uint16_t checksum_of(std::string_view block) noexcept {
  const auto sum = [](std::string_view bytes) {
    return std::accumulate(
        bytes.begin(), bytes.end(), std::uint16_t{0}, [](std::uint16_t total, char byte) {
          return static_cast<std::uint16_t>(total + static_cast<std::uint8_t>(byte));
        });
  };
  return static_cast<std::uint16_t>(sum(block) - sum(block.substr(checksum_at, 2)));
}

std::string_view split_messages(std::string_view block, Frame& frame) {
  const std::string_view body = block.substr(block_header_size);
  std::string_view rest = body;
  for (auto count = wire::big<std::uint8_t>(block, 9); count > 0; --count) {
    if (rest.size() < cta_header_size) {
      return "it holds fewer messages than its header counts";
    }
    const std::size_t size = wire::big<std::uint16_t>(rest, 0);
    if (size < cta_header_size || size > rest.size()) {
      return "a message is shorter than its own header, or runs past the end";
    }
    frame.messages.push_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  if (block[0] == numbers_blocks && frame.messages.size() > 1) {
    frame.messages.assign(1, body.substr(0, body.size() - rest.size()));
  }
  // One byte may pad it to an even length.
  return rest.size() <= 1 ? "" : "bytes follow its last message";
}

void follow_control(Frame& frame) {
  const char type = frame.messages.front()[3];
  if (type == 'A' || type == 'T') {
    // The start of the day and a test of the line both bear the last number that was used.
    frame.messages.clear();
    ++frame.sequence;
    frame.kind = frame.kind == Frame::Kind::data ? frame.kind : Frame::Kind::aside;
  } else if (type == 'L' && frame.kind == Frame::Kind::data) {
    frame.kind = Frame::Kind::reset;
  }
}

template <char feed>
std::string_view split_block(std::string_view block, Frame& frame) {
  frame.messages.clear();
  frame.session = {};
  if (block.size() < block_header_size) {
    return "it is shorter than the header of a CTA block";
  }
  if ((block[0] != numbers_blocks && block[0] != numbers_messages) ||
      (block[3] != 'T' && block[3] != 'Q') || (block[4] != 'O' && block[4] != 'V')) {
    return "it is not a CTA block of version 0 or 2";
  }
  if (block[3] != feed) {
    return feed == 'T' ? "it is of CQS, which has quotes and no trades" : "it is of CTS";
  }
  if (wire::big<std::uint16_t>(block, 1) != block.size()) {
    return "its length is not the one in its header";
  }
  frame.sent = cta_time_at(block, 10);
  std::string_view fault = split_messages(block, frame);
  if (wire::big<std::uint16_t>(block, checksum_at) != checksum_of(block)) {
    fault = "its CTA checksum fails";
  } else if (*frame.sent < 0) {
    fault = "its time has nanoseconds past a whole second";
  }
  if (!fault.empty()) {
    frame.session = {feed};  // The header was unmistakable.
    return fault;
  }
  frame.kind = block[4] == 'V' ? Frame::Kind::retransmission : Frame::Kind::data;
  frame.sequence = wire::big<std::uint32_t>(block, 5);
  frame.restates = false;
  if (frame.messages.size() == 1 && frame.messages.front()[2] == 'C') {
    follow_control(frame);
  }
  return {};
}

std::string block_of(const Frame& frame) {
  constexpr std::int64_t second = 1'000'000'000;
  const bool is_heartbeat = frame.messages.empty();
  const std::vector<std::string_view> line_integrity{{integrity_bytes.data(), cta_header_size}};
  const std::vector<std::string_view>& messages = is_heartbeat ? line_integrity : frame.messages;
  std::string block(block_header_size, '\0');
  block[0] = numbers_messages;
  block[3] = 'T';
  block[4] = 'O';
  const std::int64_t sent = frame.sent.value_or(0);
  wire::put_big(&block[5], static_cast<std::uint32_t>(frame.sequence - (is_heartbeat ? 1 : 0)));
  wire::put_big(&block[9], static_cast<std::uint8_t>(messages.size()));
  wire::put_big(&block[10], static_cast<std::uint32_t>(sent / second));
  wire::put_big(&block[14], static_cast<std::uint32_t>(sent % second));
  std::uint8_t place = 0;
  for (const std::string_view message : messages) {
    const std::size_t start = block.size();
    block.append(message);
    wire::put_big(&block[start + place_at], ++place);
  }
  block.resize(block.size() + (block.size() % 2));
  wire::put_big(&block[1], static_cast<std::uint16_t>(block.size()));
  wire::put_big(&block[checksum_at], checksum_of(block));
  return block;
}

std::string join_block(const Frame& frame) {
  return frame.kind == Frame::Kind::data ? block_of(frame) : "";
}

// The end of the day is repeated, and would otherwise pass for a restart each time.
bool is_of_one_line(std::string_view message) {
  return is_cta_end_of_day(message) ||
         (message.size() > cta_header_size && message[2] != 'M' && message[2] != 'A');
}

}  // namespace
}  // namespace sip

const Transport cts_transport{.name = "CTS",
                              .split = sip::split_block<'T'>,
                              .is_distinctive = sip::is_of_one_line,
                              .join = sip::join_block,
                              .blank = {sip::blank_bytes.data(), sip::blank_bytes.size()},
                              .varying_head = sip::varying_head,
                              .symbol_in = sip::cts_symbol_in};

const Transport cqs_transport{.name = "CQS",
                              .split = sip::split_block<'Q'>,
                              .is_distinctive = sip::is_of_one_line,
                              .varying_head = sip::varying_head};

}  // namespace tapeline::feeds
