#pragma once

// What the exchanges send in one run, and what the network does to it. Times are true ones unless
// they are named otherwise.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "feeds/io/input/feed_input.hpp"
#include "simulation/seeds.hpp"

namespace tapeline::simulation::pipeline {

inline constexpr std::int64_t microsecond = 1'000;
inline constexpr std::int64_t millisecond = 1'000'000;
inline constexpr std::int64_t second = 1'000'000'000;
/// On 2023-11-14, when New York's midnight was at `midnight`.
inline constexpr std::int64_t opening = 1'700'000'000 * second;
inline constexpr std::int64_t midnight = 1'699'938'000 * second;

/// The best bid's price, in ten-thousandths, and its size, and then the same of the best ask.
using Top = std::array<std::int64_t, 4>;

struct Message {
  std::string bytes;
  std::int64_t sent = 0;
  std::int64_t venue_time = 0;
  std::uint64_t trade_id = 0;  ///< 0 unless it is a trade. Its other fields follow from this.
  bool is_timely = false;      ///< Some line brings it within the wait for a gap.
  std::map<std::string, Top> tops{};  ///< After it, by symbol, in a market with quotes.
};

[[nodiscard]] inline std::string symbol_of(std::uint64_t id) { return id % 3 == 0 ? "IBM" : "GE"; }
[[nodiscard]] inline std::string padded_symbol(std::uint64_t id) {
  return (symbol_of(id) + "        ").substr(0, 8);
}
/// In ten-thousandths.
[[nodiscard]] inline std::uint32_t price_of(std::uint64_t id) { return std::uint32_t(id * 7 + 1); }
[[nodiscard]] inline std::uint32_t size_of(std::uint64_t id) { return std::uint32_t(id % 90 + 1); }

/// The messages between two resets, numbered from 1.
struct Session {
  std::string name;
  std::vector<Message> messages{};
  std::uint64_t revealed_end = 1;  ///< No packet that arrives tells of a number from here on.
  bool may_lose_start = false;
};

struct Datagram {
  std::int64_t arrival = 0;
  std::string bytes;
  std::string label{};
};

struct Venue {
  std::string feed = "itch";
  std::vector<Session> sessions{};
  std::vector<std::vector<Datagram>> lines{};  ///< Each by arrival.
  bool has_server = false;
  bool clock_jumps = false;
};

struct Market {
  std::int64_t gap_wait = 0;
  bool has_quotes = false;  ///< The messages that are no trades are orders, or on IEX quotes.
  std::vector<Venue> venues{};
  /// From then on nothing is lost, delayed or stalled, and no clock jumps.
  std::int64_t calm_at = 0;
  std::int64_t last_arrival = 0;
};

[[nodiscard]] Market make_market(Random& random, bool has_quotes = false);
/// A row for each packet, with times in microseconds from the opening.
[[nodiscard]] std::string describe(const Market& market);

/// What the venue's server answers, or nothing.
[[nodiscard]] std::string reply_to(const Venue& venue, std::string_view request, std::int64_t now,
                                   Random& random);

}  // namespace tapeline::simulation::pipeline
