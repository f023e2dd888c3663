#pragma once

// How each transport puts messages into a datagram.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <tapeline/perf/market.hpp>

#include "perf/market/bytes.hpp"
#include "perf/market/capture.hpp"

namespace tapeline::market {

struct Framing;

struct Channel {
  Venue venue;
  std::uint8_t number;    ///< From 1 at each venue.
  std::string_view feed;  ///< As `feed=` names it.
  const Framing* framing;
  std::string_view session{};  ///< MoldUDP64's.

  /// Line A is 0. Both lines of a channel sort before both of the next.
  [[nodiscard]] Group group(std::size_t line) const noexcept;
};

struct Packet {
  enum class Kind : std::uint8_t { data, heartbeat, reset, end_of_session };

  Kind kind = Kind::data;
  std::uint64_t sequence = 0;  ///< Of its first message, or with none, of the next.
  std::size_t count = 0;
  std::int64_t last_event = 0;     ///< The time of its last message, or of the heartbeat.
  std::uint64_t bytes_before = 0;  ///< In the bodies of the line's earlier packets.
};

struct Framing {
  /// Adds a message to a body that holds `count` of them.
  void (*append)(std::string& body, std::size_t count, std::string_view message);
  /// It may add to the body, if the transport pads that or sends no empty packets.
  BigEndian (*header)(const Channel& channel, const Packet& packet, std::string& body);
  std::size_t room = 1'380;    ///< For a packet's messages, in bytes.
  bool packs_apart = true;     ///< Its lines promise only the same messages, not the same packets.
  bool ends_sessions = false;  ///< It has a packet that says so.
};

/// From a packet's last event to its sending.
inline constexpr std::int64_t publishing_delay = 2'000;

extern const Framing pillar_framing;
extern const Framing mold_framing;
extern const Framing iex_framing;
extern const Framing pitch_framing;
extern const Framing memx_framing;
extern const Framing cts_framing;

}  // namespace tapeline::market
