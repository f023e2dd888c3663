#include <cstdint>
#include <random>
#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/core/detail/operators/region_channels.hpp>
#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using testing::ElementsAre;

/// What one Repeater would make of `events`.
Events repeated(const Events& events, const Repeater::Copies& copies) {
  Events result;
  for (const Event& event : events) {
    const std::int64_t count = event.is_mark ? 1 : copies(event);
    for (std::int64_t copy = 0; copy < count; ++copy) {
      result.push_back({event.key, event.tag + copy, event.is_mark});
    }
  }
  return result;
}

/// A random region, fused at random and stepped in random order, with nodes that stall at random.
class RandomRegion {
 public:
  explicit RandomRegion(std::uint64_t seed) : random_(seed) {
    const std::size_t width = 1 + below(5);
    const bool source_ends = below(2) == 0;
    // Keys ascend with the records, so `% width` can single out a channel.
    const std::vector<Repeater::Copies> behaviours{
        [](const Event& /*event*/) { return 1; },
        [](const Event& /*event*/) { return 0; },
        [](const Event& event) { return event.key * 7 % 4; },
        [](const Event& event) { return event.key % 13 == 0 ? 5 : -1; },
        [width](const Event& event) { return event.key % std::int64_t(width) == 0 ? 0 : 2; },
    };
    expected = make_input();
    auto channels =
        round_robin(graph_, "split", graph_.source("in", playing(expected, source_ends)), width);
    for (std::size_t depth = below(4); depth > 0; --depth) {
      const Repeater::Copies& copies = behaviours[below(behaviours.size())];
      expected = repeated(expected, copies);
      for (std::size_t channel = 0; channel < width; ++channel) {
        channels[channel] = graph_.add(numbered("op", depth * width + channel),
                                       repeating(copies, stalls()), channels[channel]);
      }
    }
    graph_.sink("out", transcribing(seen, stalls()), graph_.rejoin("rejoin", channels));
    expect_done = source_ends;
  }

  /// Runs until nothing can move, and returns whether every node finished.
  bool run() {
    detail::Blueprint& blueprint = detail::blueprint_of(graph_);
    std::vector<std::size_t> labels(blueprint.shape().nodes.size());
    const std::size_t most_elements = 1 + below(2 * labels.size());
    for (std::size_t& label : labels) {
      label = below(most_elements);
    }
    detail::Assembly assembly(blueprint, {detail::fuse_by_label(blueprint.shape(), labels)},
                              {.fused = ring_size(), .crossing = ring_size()});
    for (std::size_t steps = below(3000); steps > 0; --steps) {
      assembly.elements()[below(assembly.elements().size())].step({});
    }
    stalling_ = false;
    settle(assembly);
    return assembly.done();
  }

  Events expected;
  Events seen;
  bool expect_done = false;

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::size_t ring_size() { return std::vector<std::size_t>{1, 1, 2, 3, 16, 100}[below(6)]; }
  std::function<bool()> stalls() {
    return [this, percent = below(3) * 45] { return stalling_ && below(100) < percent; };
  }
  Events make_input() {
    Events events;
    std::int64_t key = 0;
    for (std::size_t left = below(150); left > 0; --left) {
      const bool is_mark = below(6) == 0;
      events.push_back({.key = is_mark ? key : key++, .is_mark = is_mark});
    }
    return events;
  }

  std::mt19937_64 random_;
  bool stalling_ = true;
  Graph graph_;
};

// Half the sources go quiet instead of ending, so nothing may wait for the end to be released.
TEST(Region, GivesTheRecordsAndMarksOfWidthOneWhateverTheRingsAndTheTiming) {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    RandomRegion region(seed);
    ASSERT_EQ(region.run(), region.expect_done) << "seed " << seed;
    ASSERT_EQ(region.seen, region.expected) << "seed " << seed;
  }
}

TEST(Region, DealsRecordsInTurnAndMarksToEveryChannel) {
  const Event mark{.key = 2, .is_mark = true};
  Graph graph;
  const auto in = graph.source("in", playing({{0}, {1}, {2}, mark, {3}, {4}}));
  const auto channels = round_robin(graph, "split", in, 2);
  Events first;
  Events second;
  graph.sink("out[0]", transcribing(first), channels[0]);
  graph.sink("out[1]", transcribing(second), channels[1]);
  auto assembly = one_per_node(graph, {1, 1});
  settle(assembly);
  EXPECT_TRUE(assembly.done());
  EXPECT_EQ(first, (Events{{0}, {2}, mark, {4}}));
  EXPECT_EQ(second, (Events{{1}, mark, {3}}));
}

TEST(Region, AStalledChannelHoldsBackOnlyWhatComesAfterItsRecord) {
  bool stalled = true;
  Graph graph;
  auto channels = round_robin(graph, "split", graph.source("in", playing(ascending(50))), 3);
  channels[2] = graph.add("slow", passing([&] { return stalled; }), channels[2]);
  Events seen;
  graph.sink("out", collecting(seen), graph.rejoin("rejoin", channels));
  auto assembly = one_per_node(graph, {1, 1});
  settle(assembly);
  EXPECT_EQ(seen, ascending(2));
  stalled = false;
  settle(assembly);
  EXPECT_EQ(seen, ascending(50));
}

TEST(Region, CanFollowAnother) {
  Graph graph;
  auto stream = graph.source("in", playing(ascending(100)));
  stream = graph.rejoin("first", round_robin(graph, "three", stream, 3));
  stream = graph.rejoin("second", round_robin(graph, "two", stream, 2));
  Events seen;
  graph.sink("out", collecting(seen), stream);
  auto assembly = one_per_node(graph, {1, 1});
  settle(assembly);
  EXPECT_EQ(seen, ascending(100));
}

class ForgetsTheCause final : public Operator<Event, Event> {
  std::size_t push(std::size_t /*input*/, std::span<const Item<Event>> batch,
                   Output<Event>& output) override {
    output.emit(batch.front().value);
    return 1;
  }
};

TEST(Region, RefusesAResultWithNoCause) {
  Graph graph;
  auto channels = round_robin(graph, "split", graph.source("in", playing(ascending(4))), 2);
  channels[1] = graph.add("careless", std::make_unique<ForgetsTheCause>(), channels[1]);
  graph.sink("out", discarding(), graph.rejoin("rejoin", channels));
  auto assembly = all_in_one(graph);
  EXPECT_THAT([&] { settle(assembly); },
              testing::ThrowsMessage<std::logic_error>(testing::HasSubstr("channel 1")));
}

TEST(RegionChannels, SkipsAreSentOnceAndRetriedWhereThereWasNoRoom) {
  detail::Ring<Event> roomy(8);
  detail::Ring<Event> tight(1);
  const std::vector rings{&roomy, &tight};
  detail::RegionChannels<Event> channels(rings);
  const auto drain = [](detail::RingReader<Event>& reader) {
    std::vector<std::pair<ItemKind, std::uint64_t>> items;
    for (; reader.peek() != nullptr; reader.pop()) {
      items.emplace_back(reader.peek()->stamp.kind(), reader.peek()->stamp.ordinal());
    }
    return items;
  };
  detail::RingReader<Event> from_roomy(roomy);
  detail::RingReader<Event> from_tight(tight);
  EXPECT_EQ(channels.send_skips(), 0U);

  for (std::size_t turn = 0; turn < 4; ++turn) {
    EXPECT_EQ(channels.lane(0).try_send(turn % 2, {}), turn < 3);
  }
  EXPECT_EQ(channels.send_skips(), 1U);
  EXPECT_EQ(channels.send_skips(), 0U);
  using testing::Pair;
  EXPECT_THAT(drain(from_roomy), ElementsAre(Pair(ItemKind::record, 1), Pair(ItemKind::record, 3),
                                             Pair(ItemKind::skip, 4)));
  EXPECT_THAT(drain(from_tight), ElementsAre(Pair(ItemKind::record, 2)));

  EXPECT_EQ(channels.send_skips(), 1U);
  EXPECT_THAT(drain(from_tight), ElementsAre(Pair(ItemKind::skip, 4)));
  EXPECT_EQ(channels.send_skips(), 0U);
}

}  // namespace
}  // namespace tapeline::test
