#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "simulation/seeds.hpp"

namespace tapeline::simulation::lines {

inline constexpr std::int64_t millisecond = 1'000'000;

enum class Wire : std::uint8_t { mold, pillar, iex };

/// What an exchange sent between two restarts of its numbers.
struct Run {
  std::uint32_t session = 0;
  std::uint64_t first = 1;
  std::vector<std::string> messages{};
  std::vector<std::int64_t> times{};  ///< One for each message.
};

struct Channel {
  Wire wire = Wire::mold;
  std::size_t line_count = 1;
  std::vector<Run> runs{};
};

/// A datagram as it was captured, and the truth about it.
struct Packet {
  std::size_t channel = 0;
  std::size_t line = 0;
  std::size_t run = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;  ///< Equal to `first` in a heartbeat.
  std::int64_t sent = 0;
  std::int64_t arrival = 0;
  std::size_t input = 0;
  std::string bytes{};
};

struct Scenario {
  std::int64_t gap_wait = 0;
  std::size_t rotations = 0;
  std::vector<Channel> channels{};
  std::vector<Packet> packets{};  ///< By arrival.
};

Scenario make_scenario(Random& random);
/// One row for each packet.
std::string describe(const Scenario& scenario);

}  // namespace tapeline::simulation::lines
