#pragma once

// What the exchanges send in one run, and what the network does to it. Times are true ones unless
// they are named otherwise.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "feeds/io/input/recovery_service.hpp"
#include "simulation/pipeline/dialects.hpp"
#include "simulation/seeds.hpp"

namespace tapeline::simulation::pipeline {

struct Message {
  std::string bytes;
  std::int64_t sent = 0;
  std::int64_t venue_time = 0;
  std::uint64_t trade_id = 0;  ///< 0 unless it is a trade. Its other fields follow from this.
  bool is_timely = false;      ///< Some line brings it within the wait for a gap.
  std::map<std::string, Top> tops{};  ///< After it, by symbol, in a market with quotes.
};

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
  const Dialect* dialect = nullptr;
  std::vector<Session> sessions{};
  std::vector<std::vector<Datagram>> lines{};  ///< Each by arrival.
  std::int64_t longest_lag = 0;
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

/// With `first_three` there are only ITCH 5.0, Pillar and IEX, and only ITCH has a server.
enum class Feeds : std::uint8_t { all, first_three };

[[nodiscard]] Market make_market(Random& random, bool has_quotes, Feeds feeds = Feeds::all);
/// A row for each packet, with times in microseconds from the opening.
[[nodiscard]] std::string describe(const Market& market);

/// The packets that the venue's server answers with. Without `whole`, there is at most one.
[[nodiscard]] std::vector<std::string> replies_to(const Venue& venue,
                                                  const feeds::MessageRange& range, bool whole,
                                                  std::int64_t now, Random& random);

}  // namespace tapeline::simulation::pipeline
