#pragma once

// What the client and the server of NYSE's request service share.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "feeds/io/bytes/append.hpp"
#include "feeds/io/input/recovery_service.hpp"
#include "feeds/venues/pillar/message.hpp"

namespace tapeline::feeds::pillar {

inline constexpr std::size_t packet_header_size = 16;
inline constexpr std::size_t largest_packet = 1400;
inline constexpr std::size_t source_id_size = 10;
inline constexpr std::uint64_t most_per_request = 1000;

enum class Flag : std::uint8_t {
  heartbeat = 1,
  failover = 10,
  original = 11,
  reset = 12,
  only_retransmission = 13,
  retransmission = 15,
  only_refresh = 17,
  refresh_start = 18,
  refresh_middle = 19,
  refresh_end = 20,
  unavailable = 21,
};

[[nodiscard]] inline std::string message_of(Type type, std::string_view body) {
  std::string message;
  wire::append_little<std::uint16_t>(message, message_header_size + body.size());
  wire::append_little<std::uint16_t>(message, static_cast<std::uint16_t>(type));
  return message.append(body);
}

/// The messages are any range of strings.
[[nodiscard]] std::string packet_of(Flag flag, std::uint64_t sequence, std::int64_t sent,
                                    const auto& messages) {
  std::string packet{'\0', '\0', static_cast<char>(flag), static_cast<char>(messages.size())};
  wire::append_little<std::uint32_t>(packet, sequence);
  wire::append_little<std::uint32_t>(packet, sent / nanoseconds_per_second);
  wire::append_little<std::uint32_t>(packet, sent % nanoseconds_per_second);
  for (const std::string_view message : messages) {
    packet.append(message);
  }
  wire::put_little(packet.data(), static_cast<std::uint16_t>(packet.size()));
  return packet;
}

/// The symbol whose book a message is about.
[[nodiscard]] std::optional<std::uint32_t> symbol_of(std::string_view message);

[[nodiscard]] std::unique_ptr<RequestSession> make_request_session(const Login& login);
[[nodiscard]] Snapshot read_refresh(AnswerGroup& group, const ServiceRequest& request);
[[nodiscard]] std::size_t serve_request(std::string_view bytes, Caller& caller);

}  // namespace tapeline::feeds::pillar
