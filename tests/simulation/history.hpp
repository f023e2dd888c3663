#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include <tapeline/core/counters.hpp>

#include "simulation/scenario.hpp"

namespace tapeline::simulation {

struct Pushed {
  Record item;
};
struct Closed {
  std::uint32_t port;
};
struct Declared {
  std::uint32_t port;
  nanoseconds backlog;
};
/// One poll of the merge, with its totals afterwards.
struct Polled {
  nanoseconds now;
  std::size_t out;
  std::size_t rejected;
  bool had_room;  // It stopped by choice, not for a full output.
};

/// All that was seen of one run.
struct History {
  std::vector<std::variant<Pushed, Closed, Declared, Polled>> events;
  std::vector<Record> merged;  // With the merge's marks, as is `delivered`.
  std::vector<Record> rejected;
  std::vector<Record> delivered;
  std::map<std::string, std::uint64_t> counters;  // The merge's.
  Ledger ledger;
  std::size_t full_rings = 0;
  bool finished = false;
};

/// Builds the scenario's graph, fuses it at random, and steps its elements in a random order on a
/// fake clock until it finishes or nothing can move.
History run_graph(const Scenario& scenario, Random& random);

}  // namespace tapeline::simulation
