#pragma once

// The messages of ITCH 5.2 and TotalView Plus, which are the feeds that have Nasdaq's night
// session. The first byte names a session, and the rest is called the body. A `version` is one of
// those two.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/venues/itch/day.hpp"

namespace tapeline::feeds::itch {

/// The venues of Plus's sessions: Nasdaq by night and by day, Nasdaq Texas and PSX. ITCH 5.2 has
/// the first two.
inline constexpr std::array<std::string_view, 4> session_venues{"XNAS", "XNAS", "XBOS", "XPSX"};
inline constexpr std::size_t session_count = session_venues.size();

/// In 5.2, three messages end in a flag for extended life, and a collar's count is two bytes
/// shorter.
inline constexpr nasdaq::Lengths lengths_in_5_2 = [] {
  auto shapes = nasdaq::itch_shapes;
  for (nasdaq::Shape& shape : shapes) {
    if (shape.type == 'R' || shape.type == 'F' || shape.type == 'U') {
      ++shape.length;
    } else if (shape.type == 'J') {
      shape.length = 33;
    }
  }
  return nasdaq::Lengths(shapes);
}();

[[nodiscard]] constexpr const nasdaq::Lengths& body_lengths(Version version) noexcept {
  return version == Version::v5_2 ? lengths_in_5_2 : nasdaq::itch_lengths;
}

/// From 0, for a session byte.
[[nodiscard]] constexpr std::size_t session_of(char byte) noexcept {
  return std::size_t{static_cast<unsigned char>(byte)} - 1;
}

[[nodiscard]] constexpr bool is_session_byte(Version version, char byte) noexcept {
  return session_of(byte) < (version == Version::plus ? session_count : 2);
}

/// Whether a message is of a known session and type, and long enough for that type.
[[nodiscard]] inline bool is_whole(Version version, std::string_view message) noexcept {
  if (message.size() < 2 || !is_session_byte(version, message[0])) {
    return false;
  }
  const std::size_t least = body_lengths(version)[message[1]];
  return least != 0 && message.size() > least;
}

/// Protocol::knows. Most messages of the two versions differ only in their times, and a tracking
/// number and a time of day can look like a Unix time, so both may define one.
[[nodiscard]] bool defines(Version version, std::string_view message) noexcept;
[[nodiscard]] bool is_of_night_feed(std::string_view message) noexcept;

/// Protocol::is_timely.
[[nodiscard]] bool is_timely(Version version, std::string_view message,
                             std::int64_t received) noexcept;

}  // namespace tapeline::feeds::itch
