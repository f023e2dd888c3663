#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using testing::HasSubstr;

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const GraphError& error) {
    return error.what();
  }
  return "nothing was refused";
}

struct Refusal : testing::Test {
  Graph graph;
  Stream<Event> a = graph.source("a", playing(ascending(3)));
};

TEST(EmptyGraph, IsRefused) {
  EXPECT_THAT(refusal([] { Graph().run(); }), HasSubstr("no nodes"));
}

TEST_F(Refusal, AnUnconsumedStream) {
  EXPECT_THAT(refusal([&] { graph.run(); }), HasSubstr("nothing consumes the output of 'a'"));
  const auto channels = round_robin(graph, "split", a, 2);
  graph.sink("first", discarding(), channels[0]);
  EXPECT_THAT(refusal([&] { graph.run(); }), HasSubstr("nothing consumes channel 1 of 'split'"));
  graph.sink("second", discarding(), channels[1]);
  graph.errors(a);
  EXPECT_THAT(refusal([&] { graph.run(); }), HasSubstr("nothing consumes the error port of 'a'"));
}

TEST_F(Refusal, AStreamConsumedTwice) {
  EXPECT_THAT(refusal([&] { graph.merge<&Event::key>("both", {}, std::vector{a, a}); }),
              HasSubstr("consumed twice, by 'both' and by 'both'"));
  graph.sink("one", discarding(), a);
  EXPECT_THAT(refusal([&] { graph.sink("two", discarding(), a); }),
              HasSubstr("the output of 'a' is consumed twice, by 'one' and by 'two'"));
}

TEST_F(Refusal, BadAndRepeatedNames) {
  for (const char* name : {"", "1st", "a b", "a.errors", "é", "a[]", "[1]", "a[1]b"}) {
    EXPECT_THAT(refusal([&] { graph.add(name, passing(), a); }), HasSubstr("not a valid name"))
        << name;
  }
  EXPECT_THAT(refusal([&] { graph.add("a", passing(), a); }), HasSubstr("two nodes are named 'a'"));
}

TEST_F(Refusal, LeavesTheGraphAsItWas) {
  EXPECT_THAT(refusal([&] { graph.sink("out", discarding(), {a, Stream<Event>()}); }),
              HasSubstr("'out' was given a stream that is empty"));
  Events seen;
  graph.sink("out", collecting(seen), graph.add("_Keep_2[10]", passing(), a));
  auto assembly = all_in_one(graph);
  settle(assembly);
  EXPECT_EQ(seen, ascending(3));
}

TEST_F(Refusal, MissingPieces) {
  Graph other;
  EXPECT_THAT(refusal([&] { other.sink("out", discarding(), a); }), HasSubstr("another graph"));
  EXPECT_THAT(refusal([&] { graph.add("op", std::unique_ptr<Repeater>(), a); }),
              HasSubstr("'op' was given a null pointer"));
  EXPECT_THAT(refusal([&] { graph.add("op", passing(), std::vector<Stream<Event>>()); }),
              HasSubstr("'op' has no inputs"));
  EXPECT_THAT(refusal([&] { round_robin(graph, "split", a, 0); }), HasSubstr("width of 0"));
}

TEST_F(Refusal, OptionsThatCannotBeMet) {
  EXPECT_THAT(refusal([&] { graph.add("op", passing(), a, {.cold = true, .cpu = 0}); }),
              HasSubstr("cold and also names a CPU"));
  EXPECT_THAT(refusal([&] { graph.add("op", passing(), a, {.capacity = 0}); }),
              HasSubstr("capacity of 0"));
  EXPECT_THAT(refusal([&] { graph.add("op", passing(), a, {.colocate = {"byChannel()"}}); }),
              HasSubstr("is in no region"));
  EXPECT_THAT(refusal([&] { graph.source("b", playing({}), {.capacity = 8}); }),
              HasSubstr("'b' is a source"));
}

TEST_F(Refusal, WhatARegionCannotHold) {
  const auto channels = round_robin(graph, "split", a, 2);
  const auto inner = graph.add("op", passing(), channels[0]);
  EXPECT_THAT(refusal([&] { round_robin(graph, "again", inner, 2); }),
              HasSubstr("'again' is a split inside the region of 'split'"));
  EXPECT_THAT(refusal([&] { graph.merge<&Event::key>("merge", {}, std::vector{inner}); }),
              HasSubstr("'merge' is a merge inside the region of 'split'"));
  EXPECT_THAT(refusal([&] { graph.add("both", passing(), {inner, channels[1]}); }),
              HasSubstr("Only a rejoin can combine channels"));
}

TEST_F(Refusal, ARejoinOfAnythingButOneSplitsChannels) {
  const auto b = graph.source("b", playing({}));
  const auto left = round_robin(graph, "left", a, 2);
  EXPECT_THAT(refusal([&] { graph.rejoin("join", std::vector{b, left[0]}); }),
              HasSubstr("the output of 'b', which is not a channel"));
  EXPECT_THAT(refusal([&] { graph.rejoin("join", std::vector{left[0]}); }),
              HasSubstr("1 of the 2 channels of 'left'"));
  const auto right = round_robin(graph, "right", b, 2);
  EXPECT_THAT(refusal([&] { graph.rejoin("join", std::vector{left[0], right[1]}); }),
              HasSubstr("channels of both 'left' and 'right'"));
}

TEST_F(Refusal, AStyleThatDoesNotSuitItsRegion) {
  const auto by_name = Dispatch<Event>::name([](const Event& /*event*/) { return "x"; });
  EXPECT_THAT(refusal([&] { graph.dispatch("split", graph.region("numbered", {2}), a, by_name); }),
              HasSubstr("dispatches by name"));
  const Region named = graph.extension_point("named", {"x", "y"});
  EXPECT_THAT(
      refusal([&] { graph.dispatch("split", named, a, Dispatch<Event>::hash(&Event::key)); }),
      HasSubstr("is an extension point"));
}

TEST_F(Refusal, ErrorPortsThatDoNotExist) {
  EXPECT_THAT(refusal([&] { graph.errors(graph.errors(a)); }), HasSubstr("no error port of its"));
  EXPECT_THAT(refusal([&] { graph.errors(graph.copy("twice", a, 2)[0]); }),
              HasSubstr("'twice' rejects nothing"));
}

TEST_F(Refusal, AGraphThatHasRun) {
  graph.sink("out", discarding(), a);
  all_in_one(graph);
  EXPECT_THAT(refusal([&] { graph.run(); }), HasSubstr("already run"));
  EXPECT_THAT(refusal([&] { graph.source("b", playing({})); }), HasSubstr("already run"));
}

}  // namespace
}  // namespace tapeline::test
