#include <gmock/gmock.h>

#include <tapeline/core/loss.hpp>

#include "core/ticks.hpp"

namespace tapeline::test {
namespace {

TEST(GroupedMerger, ReleaseTableUnderArrivalTies) {
  SymbolMerger merger({.ports = 2, .ties = Ties::arrival});
  push(merger, 1, {{1, 'A'}, {2, 'A'}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 0, {{3, 'B'}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 0, {{5, 'A'}});
  EXPECT_EQ(poll(merger), "A1 A2");
  push(merger, 1, {{4, 'C'}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 0, {{5, 'C'}});
  EXPECT_EQ(poll(merger), "C4");
  push(merger, 1, {{5, 'C'}});
  EXPECT_EQ(poll(merger), "C5 C5");
  close_all(merger);
  EXPECT_EQ(poll(merger), "B3 A5");
  EXPECT_TRUE(merger.done());
}

TEST(GroupedMerger, ALossFollowsItsPortsEarlierTradesAndPrecedesAnyLaterOne) {
  for (const bool later_trade_is_freed_first : {false, true}) {
    GroupedMerger<Trade, &Trade::ts_event, &Trade::instrument> merger({.ports = 2});
    const Trade before{.ts_event = 1, .trade_id = 1, .instrument = 7};
    const Trade after{.ts_event = 2, .trade_id = 3, .instrument = 8};
    for (const Trade& record : {before, status_record({.first = 2, .last = 2}, before), after}) {
      ASSERT_TRUE(merger.port(0).try_push(record));
    }
    std::vector<std::uint64_t> left;
    const auto drain = [&] {
      while (merger.poll(0ns, [&](const Trade& one) { left.push_back(one.trade_id); }, 1) > 0) {
      }
    };
    drain();
    EXPECT_THAT(left, ::testing::IsEmpty());
    ASSERT_TRUE(merger.port(1).try_push(
        Trade{.ts_event = 5, .trade_id = 4, .instrument = later_trade_is_freed_first ? 8U : 7U}));
    drain();
    EXPECT_THAT(left, later_trade_is_freed_first ? ::testing::ElementsAre(2, 3)
                                                 : ::testing::ElementsAre(1, 2));
    close_all(merger);
    drain();
    EXPECT_EQ(left.size(), 4U);
    EXPECT_TRUE(merger.done());
  }
}

TEST(GroupedMerger, OneGroupsKeysDoNotMakeAnothersLate) {
  SymbolMerger merger({.ports = 1});
  push(merger, 0, {{9, 'A'}, {1, 'B'}, {8, 'A'}});
  EXPECT_EQ(poll(merger), "A9 B1 A8(late)");
}

TEST(GroupedMerger, ASymbolOnOneVenueLeavesOnAdvanceHoldOrClose) {
  SymbolMerger merger({.ports = 2, .max_hold = 10ns});
  push(merger, 0, {{1, 'A'}, {2, 'B'}, {3, 'A'}});
  push(merger, 1, {{50, 'Z'}});
  ASSERT_TRUE(merger.port(0).advance(51));
  EXPECT_EQ(poll(merger, 0ns), "Z50");
  EXPECT_EQ(merger.waiting_on(), 1U);
  ASSERT_TRUE(merger.port(1).advance(2));
  EXPECT_EQ(poll(merger, 1ns), "A1 B2");
  push(merger, 0, {{60, 'A'}});
  EXPECT_EQ(merger.next_deadline(), 10ns);
  EXPECT_EQ(poll(merger, 10ns), "A3");
  merger.port(1).close();
  EXPECT_EQ(poll(merger, 11ns), "A60");
}

TEST(GroupedMerger, AFullBufferForcesTheLongestWaitingRecordOut) {
  SymbolMerger merger({.ports = 2, .buffer = 2});
  push(merger, 0, {{1, 'A'}, {2, 'B'}, {3, 'C'}, {4, 'D'}});
  EXPECT_EQ(poll(merger), "A1 B2");
  EXPECT_EQ(merger.stats().forced, 2U);
  push(merger, 1, {{5, 'D'}});
  EXPECT_EQ(poll(merger), "D4");
  EXPECT_EQ(merger.stats().forced, 2U);
}

TEST(GroupedMerger, APortThatRunsAheadIsPushedBackOnFirst) {
  SymbolMerger merger({.ports = 2, .buffer = 8});
  for (std::size_t port = 0; port < 2; ++port) {
    for (std::int64_t time = 0; time < 500; ++time) {
      push(merger, port, {{time, time % 2 == 0 ? 'A' : 'B'}});
    }
  }
  close_all(merger);
  poll(merger);
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 1000, .out = 1000}));
}

TEST(GroupedMerger, OnlyABacklogThatIsInTheWayDelaysAHold) {
  SymbolMerger merger({.ports = 3, .max_hold = 10ns});
  merger.port(0).declare_backlog();
  ASSERT_TRUE(merger.port(0).advance(1000));
  push(merger, 1, {{5, 'A'}});
  EXPECT_EQ(poll(merger, 0ns), "");
  EXPECT_EQ(poll(merger, 10ns), "A5");
}

TEST(GroupedMerger, ItNamesTheFileThatItIsWaitingToRead) {
  SymbolMerger merger({.ports = 2});
  merger.port(0).declare_backlog();
  push(merger, 1, {{5, 'A'}});
  EXPECT_EQ(poll(merger), "");
  EXPECT_EQ(merger.waiting_on(), 0U);
}

TEST(GroupedMerger, TheHighestTimeIsATimeLikeAnyOther) {
  SymbolMerger merger({.ports = 2, .buffer = 2});
  push(merger, 1, {{1, 'A'}, {2, 'A'}, {3, 'A'}});
  EXPECT_EQ(poll(merger, std::chrono::nanoseconds::max()), "A1");
}

TEST(GroupedMerger, OneGroupTooManyIsAnErrorAndLosesNothing) {
  SymbolMerger merger({.ports = 1, .groups = 2});
  push(merger, 0, {{1, 'A'}, {2, 'B'}, {3, 'C'}});
  EXPECT_THAT([&] { poll(merger); }, testing::ThrowsMessage<RecordError<Tick>>(testing::HasSubstr(
                                         "record 3, with key 3, starts a new group")));
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 2, .out = 2}));
}

struct Listing {
  std::int32_t venue;
  std::int32_t symbol;
};

TEST(GroupedMerger, AGroupCanBeSeveralFields) {
  constexpr auto listing = [](const Tick& tick) {
    return Listing{static_cast<std::int32_t>(tick.received), tick.symbol};
  };
  GroupedMerger<Tick, &Tick::time, listing> merger({.ports = 1});
  push(merger, 0, {{9, 'A', 1}, {8, 'A', 2}, {7, 'B', 1}, {6, 'A', 1}});
  EXPECT_EQ(poll(merger), "A9 A8 B7 A6(late)");
}

}  // namespace
}  // namespace tapeline::test
