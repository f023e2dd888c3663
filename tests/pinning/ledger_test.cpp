#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using testing::ElementsAre;

/// Of every three keys it rejects one, filters one and passes one.
auto thirds() {
  return repeating([](const Event& event) { return event.key % 3 - 1; });
}

Ledger run_to_the_end(Graph& graph) {
  auto assembly = one_per_node(graph, {2, 2});
  settle(assembly);
  EXPECT_TRUE(assembly.done());
  return assembly.ledger();
}

TEST(Ledger, EveryNodeHasItsOwnAndTheyAddUp) {
  Graph graph;
  graph.sink("out", discarding(),
             graph.add("op", thirds(), graph.source("in", playing(ascending(31)))));
  const Ledger expected{.in = 31, .out = 10, .filtered = 10, .rejected = 11};
  EXPECT_EQ(run_to_the_end(graph), expected);
  EXPECT_EQ(graph.counters().ledger("in"), (Ledger{.in = 31, .out = 31}));
  EXPECT_EQ(graph.counters().ledger("op"), expected);
  EXPECT_EQ(graph.counters().ledger("out"), (Ledger{.in = 10, .out = 10}));
}

TEST(Ledger, WhatASourceLeavesOutCountsAsInput) {
  Graph graph;
  graph.sink("out", discarding(),
             graph.source("in", polling([](nanoseconds /*now*/, Output<Event>& output) {
                            output.emit(Event{});
                            output.filter(Event{});
                            output.count_dropped(4);
                            return Step{.done = true};
                          })));
  EXPECT_EQ(run_to_the_end(graph), (Ledger{.in = 6, .out = 1, .filtered = 1, .dropped = 4}));
}

TEST(Ledger, ALateRecordOnTheErrorPortIsCountedOnce) {
  Graph graph;
  const std::vector inputs{graph.source("a", playing({{1}, {5}, {3}})),
                           graph.source("b", playing({{2}, {4}}))};
  const auto merged = graph.merge<&Event::key>("merge", {.late = Late::reject}, inputs);
  Events seen;
  std::vector<std::string> refused;
  graph.sink("out", collecting(seen), merged);
  graph.sink("rejects", calling<Rejected<Event>>([&](const Rejected<Event>& each) {
               refused.push_back(std::to_string(each.value.key).append(" ").append(each.reason));
             }),
             graph.errors(merged));
  EXPECT_EQ(run_to_the_end(graph), (Ledger{.in = 5, .out = 4, .rejected = 1}));
  EXPECT_EQ(seen, (Events{{1}, {2}, {4}, {5}}));
  EXPECT_THAT(refused, ElementsAre("3 late"));
}

TEST(Ledger, TheErrorPortsOfARegionCanBeRejoined) {
  Graph graph;
  auto channels = round_robin(graph, "split", graph.source("in", playing(ascending(30))), 2);
  std::vector<Stream<Rejected<Event>>> errors;
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    channels[channel] = graph.add(numbered("op", channel), thirds(), channels[channel]);
    errors.push_back(graph.errors(channels[channel]));
  }
  graph.sink("out", discarding(), graph.rejoin("rejoin", channels));
  graph.sink("rejects", discarding<Rejected<Event>>(), graph.rejoin("errors", errors));
  EXPECT_EQ(run_to_the_end(graph), (Ledger{.in = 30, .out = 10, .filtered = 10, .rejected = 10}));
  EXPECT_EQ(graph.counters().ledger("split"), (Ledger{.in = 30, .out = 30}));
  EXPECT_EQ(graph.counters().ledger("rejoin"), (Ledger{.in = 10, .out = 10}));
  EXPECT_EQ(graph.counters().value("rejects", "in"), 10U);
}

class DropsOddKeys final : public Sink<Event> {
  void open(const Context& context) override { dropped_ = &context.counter("dropped"); }
  std::size_t push(std::span<const Item<Event>> batch) override {
    dropped_->add(static_cast<std::uint64_t>(batch.front().value.key % 2));
    return 1;
  }

  Counter* dropped_ = nullptr;
};

TEST(Ledger, WhatASinkDropsIsNotOutput) {
  Graph graph;
  graph.sink("out", std::make_unique<DropsOddKeys>(), graph.source("in", playing(ascending(9))));
  EXPECT_EQ(run_to_the_end(graph), (Ledger{.in = 9, .out = 5, .dropped = 4}));
}

}  // namespace
}  // namespace tapeline::test
