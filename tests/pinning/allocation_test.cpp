#include <chrono>
#include <cstdint>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/pinning/detail/threaded_run.hpp>
#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"
#include "support/allocations.hpp"

namespace tapeline::test {
namespace {

// The clock is first read just before a thread's first step.
nanoseconds watching_clock() noexcept {
  watch_allocations(true);
  return steady_now();
}

/// Runs a graph with every kind of node, and returns how often its threads allocated.
std::size_t allocations_in_a_run(std::size_t elements, std::unique_ptr<CallingSink<Event>> sink) {
  constexpr std::int64_t sources = 40;
  Graph graph;
  std::vector<Stream<Event>> inputs;
  inputs.reserve(sources);
  for (std::int64_t index = 0; index < sources; ++index) {
    inputs.push_back(
        graph.source(numbered("in", inputs.size()), playing(ascending(300, index, sources))));
  }
  inputs[0] = graph.add("before", passing(), inputs[0]);
  const auto merged = graph.merge<&Event::key>(
      "merge", {.capacity = 64, .max_hold = std::chrono::hours(1)}, inputs);
  auto channels = round_robin(graph, "split", merged, 2);
  channels[0] =
      graph.add("op", repeating([](const Event& event) { return event.key % 3 - 1; }), channels[0]);
  graph.sink("rejects", discarding<Rejected<Event>>(), graph.errors(channels[0]));
  graph.sink("out", std::move(sink), graph.rejoin("rejoin", channels));

  detail::Blueprint& blueprint = detail::blueprint_of(graph);
  std::vector<std::size_t> labels;
  while (labels.size() < blueprint.shape().nodes.size()) {
    labels.push_back(labels.size() % elements);
  }
  const RunReport report = run_on_threads(blueprint, {.clock = watching_clock},
                                          detail::fuse_by_label(blueprint.shape(), labels));
  EXPECT_EQ(report.ledger, (Ledger{.in = 12'000, .out = 8000, .filtered = 2000, .rejected = 2000}));
  return take_allocation_count();
}

TEST(Allocation, ARunningGraphMakesNone) {
  EXPECT_EQ(allocations_in_a_run(1, discarding()), 0U);
  EXPECT_EQ(allocations_in_a_run(3, discarding()), 0U);
}

TEST(Allocation, OneInANodeWouldBeSeen) {
  Events growing;
  EXPECT_GT(allocations_in_a_run(1, collecting(growing)), 0U);
}

}  // namespace
}  // namespace tapeline::test
