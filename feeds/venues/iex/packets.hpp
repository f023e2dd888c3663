#pragma once

// Writes IEX-TP packets, for the recovery services and for cuts.

#include <span>
#include <string>
#include <string_view>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/bytes/append.hpp"

namespace tapeline::feeds::iex {

inline constexpr std::size_t packet_header_size = 40;
/// A session's name is its protocol, channel and session id, as they stand in a header.
inline constexpr std::size_t session_name_size = 10;

/// Its stream offset is 0, since nothing here keeps count of that.
[[nodiscard]] inline std::string header_of(const Frame::Session& session, std::size_t payload,
                                           std::size_t count, std::uint64_t first,
                                           std::int64_t sent) {
  std::string header{'\1', '\0'};
  header.append(session.data(), session_name_size);
  wire::append_little<std::uint16_t>(header, payload);
  wire::append_little<std::uint16_t>(header, count);
  wire::append_little<std::uint64_t>(header, 0);
  wire::append_little<std::uint64_t>(header, first);
  wire::append_little<std::int64_t>(header, sent);
  return header;
}

[[nodiscard]] inline std::string packet_of(const Frame::Session& session, std::uint64_t first,
                                           std::int64_t sent,
                                           std::span<const std::string_view> messages) {
  std::string blocks;
  for (const std::string_view message : messages) {
    wire::append_little<std::uint16_t>(blocks, message.size());
    blocks.append(message);
  }
  return header_of(session, blocks.size(), messages.size(), first, sent) + blocks;
}

}  // namespace tapeline::feeds::iex
