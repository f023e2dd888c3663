// A merge's hold may expire on a quiet feed, but never on input that is queued in the graph.

#include <chrono>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using namespace std::chrono_literals;

/// Merges key 5 from a prompt feed with whatever `slow` has, under a hold of 1 ms.
struct Backlog : testing::Test {
  detail::Assembly merge_with(Stream<Event> slow) {
    const auto prompt = graph.source("prompt", playing({{5}}));
    graph.sink("out", collecting(seen),
               graph.merge<&Event::key>("merge", {.max_hold = 1ms}, std::vector{slow, prompt}));
    return one_per_node(graph);
  }

  /// Has key 1, and declares so, but keeps it until `released`. Then it stays quiet.
  Stream<Event> behind_source() {
    return graph.source("behind", polling([this, emit = play({{1}}, false)](nanoseconds now,
                                                                            Output<Event>& output) {
                          if (!released) {
                            output.declare_backlog();
                            return Step{};
                          }
                          const Step step = emit(now, output);
                          output.clear_backlog();
                          return step;
                        }));
  }

  void expect_to_wait_for(Stream<Event> slow) {
    auto assembly = merge_with(slow);
    settle(assembly, 0ms);
    settle(assembly, 10ms);
    EXPECT_EQ(seen, Events{});
    released = true;
    settle(assembly, 20ms);
    settle(assembly, 30ms);
    EXPECT_EQ(seen, (Events{{1}, {5}}));
    EXPECT_EQ(graph.counters().value("merge", "late"), 0U);
  }

  bool released = false;
  Events seen;
  Graph graph;
};

TEST_F(Backlog, AQuietFeedBehindAnOperatorIsNotWaitedFor) {
  auto assembly = merge_with(graph.add("op", passing(), graph.source("quiet", playing({}, false))));
  settle(assembly, 0ms);
  EXPECT_EQ(seen, Events{});
  settle(assembly, 1ms);
  EXPECT_EQ(seen, Events{{5}});
}

TEST_F(Backlog, IsCarriedThroughOperators) {
  expect_to_wait_for(
      graph.add("second", passing(), graph.add("first", passing(), behind_source())));
}

TEST_F(Backlog, IsCarriedThroughARegion) {
  auto channels = round_robin(graph, "split", behind_source(), 2);
  channels[0] = graph.add("op", passing(), channels[0]);
  expect_to_wait_for(graph.rejoin("rejoin", channels));
}

TEST_F(Backlog, IsCarriedThroughAMergeThatIsWaitingOnIt) {
  const auto ended = graph.source("ended", playing({}));
  expect_to_wait_for(graph.merge<&Event::key>("inner", {}, std::vector{ended, behind_source()}));
}

TEST_F(Backlog, IsNotCarriedThroughAMergeThatIsWaitingOnAQuietFeed) {
  const auto quiet = graph.source("quiet", playing({}, false));
  auto assembly =
      merge_with(graph.merge<&Event::key>("inner", {}, std::vector{quiet, behind_source()}));
  settle(assembly, 0ms);
  settle(assembly, 1ms);
  EXPECT_EQ(seen, Events{{5}});
}

// Nodes are numbered in the order they are added.
void expect_to_wait_for_a_node_not_yet_stepped(Backlog& test, Stream<Event> slow,
                                               std::size_t node) {
  auto assembly = test.merge_with(slow);
  for (const auto now : {0ms, 0ms, 10ms, 10ms}) {
    for (std::size_t element = 0; element < assembly.elements().size(); ++element) {
      if (element != node) {
        assembly.elements()[element].step(now);
      }
    }
  }
  EXPECT_EQ(test.seen, Events{});
  settle(assembly, 20ms);
  EXPECT_EQ(test.seen, (Events{{1}, {5}}));
}

TEST_F(Backlog, ASourceNotYetSteppedIsWaitedFor) {
  expect_to_wait_for_a_node_not_yet_stepped(*this, graph.source("in", playing({{1}})), 0);
}

TEST_F(Backlog, AnOperatorNotYetSteppedIsWaitedFor) {
  const auto in = graph.source("in", playing({{1}}));
  expect_to_wait_for_a_node_not_yet_stepped(*this, graph.add("op", passing(), in), 1);
}

TEST_F(Backlog, ASplitNotYetSteppedIsWaitedFor) {
  const auto channels = round_robin(graph, "split", graph.source("in", playing({{1}})), 2);
  expect_to_wait_for_a_node_not_yet_stepped(*this, graph.rejoin("rejoin", channels), 1);
}

TEST_F(Backlog, AMergeNotYetSteppedIsWaitedFor) {
  const std::vector in{graph.source("in", playing({{1}}))};
  expect_to_wait_for_a_node_not_yet_stepped(*this, graph.merge<&Event::key>("inner", {}, in), 1);
}

TEST_F(Backlog, IncludesInputThatAnOperatorHasNotTaken) {
  const auto in = graph.source("in", playing({{1}}, false));
  expect_to_wait_for(graph.add("stalled", passing([this] { return !released; }), in));
}

TEST_F(Backlog, EndsWithTheSourceThatDeclaredIt) {
  const auto file = graph.source("file", polling([](nanoseconds /*now*/, Output<Event>& output) {
                                   output.declare_backlog();
                                   return Step{.done = true};
                                 }));
  const auto quiet = graph.source("quiet", playing({}, false));
  auto assembly = merge_with(graph.add("both", passing(), {file, quiet}));
  settle(assembly, 0ms);
  settle(assembly, 1ms);
  EXPECT_EQ(seen, Events{{5}});
}

}  // namespace
}  // namespace tapeline::test
