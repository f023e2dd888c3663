#include <chrono>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/core/operators/bars.hpp>
#include <tapeline/core/operators/heartbeat.hpp>
#include <tapeline/core/operators/union.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Event mark(std::int64_t key) { return {.key = key, .is_mark = true}; }

struct Beating : testing::Test {
  detail::Assembly start(const Events& input, HeartbeatOptions options) {
    graph.sink(
        "out", transcribing(seen),
        graph.add("beat",
                  std::make_unique<Heartbeat<Event, std::int64_t Event::*>>(options, &Event::key),
                  graph.source("in", playing(input, /*then_end=*/false))));
    return all_in_one(graph, {2, 2});
  }

  Graph graph;
  Events seen;
};

TEST_F(Beating, AMarkComesWhenDataTimeCrossesAMultiple) {
  auto assembly = start({{-3}, {9}, {10}, {8}, {35}}, {10ns, std::nullopt});
  settle(assembly);
  settle(assembly, 1h);
  EXPECT_EQ(seen, (Events{mark(-10), {-3}, mark(0), {9}, mark(10), {10}, {8}, mark(30), {35}}));
}

TEST_F(Beating, ASilenceIsMarkedWithTheLastTimePlusTheTimeSince) {
  auto assembly = start({{1005}}, {10ns, 3ns});
  settle(assembly, 500ns);
  settle(assembly, 512ns);
  EXPECT_EQ(seen, (Events{mark(1000), {1005}}));
  EXPECT_EQ(assembly.elements()[0].step(512ns).deadline, 513ns);
  settle(assembly, 513ns);
  settle(assembly, 523ns);
  EXPECT_EQ(seen, (Events{mark(1000), {1005}, mark(1018), mark(1028)}));
}

TEST(Union, WaitsForNoInputAndPromisesWhatAllOpenOnesHave) {
  Graph graph;
  Events seen;
  const auto quiet = graph.source("quiet", playing({mark(4)}, /*then_end=*/false));
  const auto busy = graph.source("busy", playing({{9}, mark(9)}, /*then_end=*/false));
  const auto ended = graph.source("ended", playing({}));
  graph.sink("out", transcribing(seen),
             graph.add("all", std::make_unique<Union<Event>>(3), {quiet, busy, ended}));
  auto assembly = all_in_one(graph);
  settle(assembly);
  EXPECT_EQ(seen, (Events{{9}, mark(4)}));
}

struct MakingBars : testing::Test {
  Trade& add(std::int64_t time, std::string_view symbol, std::int64_t price, std::int64_t size,
             std::string_view venue = "XNYS") {
    return trades.emplace_back(Trade{.ts_event = time,
                                     .price = price,
                                     .size = size,
                                     .instrument = names.add_instrument(venue, symbol, 0).value()});
  }
  std::vector<Bar> bars() {
    std::vector<Bar> made;
    const auto stream =
        graph.add("bars", std::make_unique<Bars>(10ns, names), graph.source("in", listing(trades)));
    graph.sink("out", calling<Bar>([&](const Bar& bar) { made.push_back(bar); }), stream);
    graph.sink("rejects", calling<Rejected<Trade>>([&](const Rejected<Trade>& one) {
                 reasons.emplace_back(one.reason);
               }),
               graph.errors<Trade>(stream));
    auto assembly = one_per_node(graph, {1, 1});
    settle(assembly);
    return made;
  }

  NameTable names;
  Graph graph;
  std::vector<Trade> trades;
  std::vector<std::string> reasons;
};

TEST_F(MakingBars, ASymbolHasOneBarAcrossVenuesAndBarsLeaveByTimeAndSymbol) {
  add(-1, "IBM", 7, 1);
  add(0, "IBM", 100, 1);
  add(1, "AIG", -5, 2);
  add(2, "IBM", 130, 2, "XPSX");
  add(9, "IBM", 90, 1);
  add(30, "AIG", 6, 0);
  EXPECT_THAT(
      bars(),
      ElementsAre(Bar{-10, "IBM", 7, 7, 7, 7, 1, 7}, Bar{0, "AIG", -5, -5, -5, -5, 2, -5},
                  Bar{0, "IBM", 100, 130, 90, 90, 4, 113}, Bar{30, "AIG", 6, 6, 6, 6, 0, 0}));
}

TEST_F(MakingBars, PricedTradesAndCrossesCountUnlessTheyAreBustedInTime) {
  add(0, "IBM", 10, 1).set_kind(TradeKind::cross);
  add(1, "IBM", 20, 1);
  add(2, "IBM", 20, 1).set_kind(TradeKind::cancel);
  add(3, "IBM", 0, 1).set(TradeFlag::no_price);
  add(10, "IBM", 10, 1).set_kind(TradeKind::cancel);
  EXPECT_THAT(bars(), ElementsAre(Bar{0, "IBM", 10, 10, 10, 10, 1, 10}));
  EXPECT_EQ(graph.counters().value("bars", "filtered"), 3U);
  EXPECT_THAT(reasons, ElementsAre("its trade is in no open bar"));
}

TEST_F(MakingBars, ALateTradeJoinsItsBarOnlyWhileThatIsOpen) {
  add(15, "IBM", 2, 1);
  add(11, "IBM", 1, 1);
  add(9, "IBM", 50, 1);
  add(1'000'000, "IBM", 60, 1).set(TradeFlag::bad_time);
  add(16, "IBM", 3, 1);
  EXPECT_THAT(bars(), ElementsAre(Bar{10, "IBM", 1, 3, 1, 3, 3, 2}));
  EXPECT_THAT(reasons, ElementsAre("late for its bar", "bad_time"));
}

TEST_F(MakingBars, RoundRobinIsRefused) {
  const auto channels = round_robin(graph, "split", graph.source("in", listing(trades)), 2);
  EXPECT_THAT([&] { graph.add("bars", std::make_unique<Bars>(1s, names), channels[0]); },
              testing::ThrowsMessage<GraphError>(testing::HasSubstr("would split its keys")));
}

}  // namespace
}  // namespace tapeline::test
