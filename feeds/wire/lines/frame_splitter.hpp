#pragma once

#include <cstdint>
#include <string_view>

#include "feeds/io/input/protocol.hpp"
#include "feeds/io/input/session_name.hpp"

namespace tapeline::feeds {

/// Splits the datagrams of one address, or of one live stream. Where packets name their channel, it
/// admits only the first channel that it meets. Where numbers wrap, it counts on past the highest.
class FrameSplitter {
 public:
  static constexpr std::string_view other_channel =
      "it is of another channel than the first that came to its address";

  /// As Transport::split.
  [[nodiscard]] std::string_view split(const Transport& transport, std::string_view datagram,
                                       Frame& frame) {
    const std::string_view fault = transport.split(datagram, frame);
    if (!fault.empty()) [[unlikely]] {
      return fault;
    }
    if (transport.highest_sequence != 0 && frame.sequence != 0) {
      unwrap(frame, transport.highest_sequence);
    }
    return frame.session.back() == static_cast<char>(channel_) ? fault : check_channel(frame);
  }

  /// 0 if its packets name none.
  [[nodiscard]] std::uint8_t channel() const noexcept { return channel_; }

 private:
  /// No retransmission, gap or lag is this long.
  static constexpr std::uint64_t reach = std::uint64_t{1} << 24U;

  [[nodiscard]] static bool are_near(std::uint64_t a, std::uint64_t b) noexcept {
    return a - b + reach <= 2 * reach;
  }

  void unwrap(Frame& frame, std::uint64_t highest) noexcept {
    if (reached_ + reach > highest) [[unlikely]] {
      const std::uint64_t laps = (reached_ + reach - frame.sequence) / highest;
      const std::uint64_t counted = frame.sequence + (laps * highest);
      frame.sequence = are_near(counted, reached_) ? counted : frame.sequence;
    }
    // One corrupt number must not pass for the approach of a wrap, so it takes two that agree.
    reached_ = are_near(frame.sequence, last_) ? frame.sequence : reached_;
    last_ = frame.sequence;
  }

  [[nodiscard]] std::string_view check_channel(Frame& frame) noexcept {
    const std::uint8_t channel = channel_of(frame.session);
    if (channel == 0 || channel_ == 0) {
      channel_ = channel;
      return {};
    }
    frame.kind = Frame::Kind::aside;  // Nothing is lost with another channel's heartbeat.
    return frame.messages.empty() ? std::string_view() : other_channel;
  }

  std::uint64_t reached_ = 0;
  std::uint64_t last_ = 0;
  std::uint8_t channel_ = 0;
};

}  // namespace tapeline::feeds
