#pragma once

// Some transports name a packet's channel, and not its session. They put that number in the last
// byte of Frame::session and leave the rest null. So two channels are never compared or joined, and
// a request or a cut knows its channel. But the days of one channel all look alike.

#include <algorithm>
#include <cstdint>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds {

/// Whether it tells one run of a stream's numbers from the next.
[[nodiscard]] inline bool is_named(const Frame::Session& session) noexcept {
  return std::any_of(session.begin(), session.end() - 1, [](char byte) { return byte != '\0'; });
}

/// Channels count from 1.
[[nodiscard]] constexpr Frame::Session session_of_channel(std::uint8_t channel) noexcept {
  Frame::Session session{};
  session.back() = static_cast<char>(channel);
  return session;
}

/// 0 if it has a name, or is all nulls.
[[nodiscard]] inline std::uint8_t channel_of(const Frame::Session& session) noexcept {
  const auto channel = static_cast<std::uint8_t>(session.back());
  return channel != 0 && session == session_of_channel(channel) ? channel : 0;
}

/// Whether it is a heartbeat with which a channel says that this address has no live numbers. Those
/// come outside trading hours, and all day on a group for retransmissions.
[[nodiscard]] inline bool is_idle_heartbeat(const Frame& frame) noexcept {
  return frame.kind == Frame::Kind::aside && frame.sequence == 0 && frame.messages.empty() &&
         channel_of(frame.session) != 0;
}

}  // namespace tapeline::feeds
