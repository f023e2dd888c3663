#include <limits>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/core/operators/union.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using testing::ElementsAre;
using Style = Dispatch<Event>;

struct Dispatching : testing::Test {
  /// What each channel is given.
  std::vector<Events> dealt(Region region, const Events& input, const Style& style) {
    const Channels<Event> channels =
        graph.dispatch("split", region, graph.source("in", playing(input)), style);
    std::vector<Events> seen(channels.size());
    graph.sink_each(
        "out", [&](std::size_t channel) { return transcribing(seen[channel]); }, channels);
    graph.sink("rejects", calling<Rejected<Event>>([this](const Rejected<Event>& one) {
                 rejected.push_back(one.value);
               }),
               graph.errors(channels.front()));
    finish();
    return seen;
  }
  void finish() {
    auto assembly = one_per_node(graph, {2, 2});
    settle(assembly);
    EXPECT_TRUE(assembly.done());
    ledger = assembly.ledger();
  }

  Graph graph;
  Events rejected;
  Ledger ledger;
};

TEST_F(Dispatching, BroadcastGivesEveryChannelEverything) {
  const Events input{{1}, {.key = 2, .is_mark = true}, {3}};
  EXPECT_THAT(dealt(graph.region("r", {3}), input, {}), ElementsAre(input, input, input));
  EXPECT_EQ(ledger, (Ledger{.in = 6, .out = 6}));
}

TEST_F(Dispatching, ANumberIsNeverNegativeAfterItsModulo) {
  EXPECT_THAT(dealt(graph.region("r", {4}), {{-1}, {4}, {-6}}, Style::numeric(&Event::key)),
              ElementsAre(Events{{4}}, Events{}, Events{{-6}}, Events{{-1}}));
}

TEST_F(Dispatching, SoTooAtAWidthThatIsNoPowerOfTwo) {
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  EXPECT_THAT(dealt(graph.region("r", {3}), {{-1}, {-3}, {lowest}}, Style::numeric(&Event::key)),
              ElementsAre(Events{{-3}}, Events{{lowest}}, Events{{-1}}));
}

TEST_F(Dispatching, AHashIsThatOfTheKeysText) {
  const std::vector<Events> seen =
      dealt(graph.region("r", {5}), ascending(600, -300), Style::hash(&Event::key));
  for (std::size_t channel = 0; channel < seen.size(); ++channel) {
    EXPECT_GT(seen[channel].size(), 80U);
    for (const Event& event : seen[channel]) {
      EXPECT_EQ(static_cast<std::size_t>(hash_of(std::to_string(event.key)) % 5), channel);
    }
  }
  EXPECT_EQ(ledger, (Ledger{.in = 600, .out = 600}));
}

// The first is XXH3-64's published value for no bytes.
TEST(HashOf, IsXxh3WithoutItsTopBit) {
  EXPECT_EQ(hash_of(""), 0x2d06800538d394c2);
  EXPECT_EQ(hash_of("a"), 0x66c632b61e964e1f);
}

TEST(ChannelNames, ANameMatchesOnlyItselfWhateverItsLength) {
  const std::vector<std::string> names{
      "", "A", std::string("\0A", 2), "\1A", "ABCDEFG", "ABCDEFGH", "XBCDEFGH"};
  const detail::ChannelNames channels(names);
  for (std::size_t channel = 0; channel < names.size(); ++channel) {
    EXPECT_EQ(channels.find(names[channel]), channel);
    EXPECT_EQ(channels.find(names[channel] + '!'), names.size());
  }
}

TEST_F(Dispatching, AnUnknownNameIsRejected) {
  const std::vector<std::string> names{"XNYS", "xnys", "XPSX"};
  const Style style = Style::name([&](const Event& event) -> const std::string& {
    return names[static_cast<std::size_t>(event.key)];
  });
  EXPECT_THAT(dealt(graph.extension_point("r", {"XPSX", "XNYS"}), {{0}, {1}, {2}}, style),
              ElementsAre(Events{{2}}, Events{{0}}));
  EXPECT_EQ(rejected, Events{{1}});
  EXPECT_EQ(ledger, (Ledger{.in = 3, .out = 2, .rejected = 1}));
}

TEST_F(Dispatching, BroadcastCopiesComeBackByNumberAndThenChannel) {
  const auto channels =
      graph.dispatch("split", graph.region("r", {3}), graph.source("in", playing({{9}, {1}})), {});
  const auto copies_for = [](std::size_t channel) {
    return repeating(
        [channel](const Event& /*event*/) { return 2 - static_cast<std::int64_t>(channel); });
  };
  Events seen;
  graph.sink("out", collecting(seen),
             graph.rejoin("rejoin", graph.add_each("op", copies_for, channels)));
  finish();
  EXPECT_EQ(seen, (Events{{9, 0}, {9, 1}, {9, 0}, {1, 0}, {1, 1}, {1, 0}}));
}

TEST_F(Dispatching, EachInputHasItsOwnStyle) {
  const auto lanes =
      graph.dispatch<Event>("split", graph.region("r", {2}),
                            {{graph.source("data", playing(ascending(4))), Style::round_robin()},
                             {graph.source("control", playing({{7}}))}});
  std::vector<Events> seen(2);
  for (std::size_t channel = 0; channel < 2; ++channel) {
    graph.sink(numbered("out", channel), collecting(seen[channel]),
               graph.add(numbered("both", channel), std::make_unique<Union<Event>>(2),
                         {lanes[0][channel], lanes[1][channel]}));
  }
  finish();
  EXPECT_THAT(seen[0], testing::UnorderedElementsAre(Event{0}, Event{2}, Event{7}));
  EXPECT_THAT(seen[1], testing::UnorderedElementsAre(Event{1}, Event{3}, Event{7}));
}

}  // namespace
}  // namespace tapeline::test
