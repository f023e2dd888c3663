#include <gmock/gmock.h>

#include "core/ticks.hpp"

namespace tapeline::test {
namespace {

void push_with_a_step_back(TickMerger& merger) {
  push(merger, 0, {{1}, {5}, {3}});
  push(merger, 1, {{2}, {4}});
  close_all(merger);
}

TEST(MergerDisorder, ALateRecordPassesAsEarlyAsItsPortAllows) {
  TickMerger merger({.ports = 2});
  push_with_a_step_back(merger);
  EXPECT_EQ(poll(merger), "1 2 4 5 3(late)");
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 5, .out = 5, .late = 1}));
  EXPECT_EQ(merger.stats(0).late, 1U);
  EXPECT_EQ(merger.stats(1).late, 0U);
}

TEST(MergerDisorder, ALateRecordCanBeRejected) {
  TickMerger merger({.ports = 2, .late = Late::reject});
  push_with_a_step_back(merger);
  std::string out;
  std::string rejected;
  const std::size_t emitted = merger.poll(
      {}, [&](const Tick& tick, Origin from) { append(out, tick, from); }, unlimited,
      [&](const Tick& tick, Origin from) { append(rejected, tick, from); });
  EXPECT_EQ(emitted, 4U);
  EXPECT_EQ(out, "1 2 4 5");
  EXPECT_EQ(rejected, "3(late)");
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 5, .out = 4, .rejected = 1, .late = 1}));
}

TEST(MergerDisorder, ALateRecordCanStopTheRun) {
  TickMerger merger({.ports = 2, .late = Late::fail});
  push_with_a_step_back(merger);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      poll(merger);
      FAIL() << "the late record was let through";
    } catch (const RecordError<Tick>& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("port 0: record 3, with key 3, is late"));
      EXPECT_EQ(error.cause(), MergeError::Cause::late);
      EXPECT_EQ(error.record().time, 3);
    }
    EXPECT_EQ(merger.stats().out, 4U);
    EXPECT_FALSE(merger.done());
  }
}

TEST(MergerDisorder, ABrokenPromiseIsLate) {
  TickMerger merger({.ports = 1, .reorder = 100});
  ASSERT_TRUE(merger.port(0).advance(10));
  push(merger, 0, {{10}, {9}});
  EXPECT_EQ(poll(merger), "10 9(late)");
}

TEST(MergerDisorder, AWindowKeepsRecordsUntilThePortIsThatFarPast) {
  TickMerger merger({.ports = 1, .reorder = 10});
  push(merger, 0, {{100}, {95}, {104}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 0, {{105}});
  EXPECT_EQ(poll(merger), "95");
  push(merger, 0, {{94}, {97}, {110}});
  EXPECT_EQ(poll(merger), "94(late) 97 100");
  ASSERT_TRUE(merger.port(0).advance(105));
  EXPECT_EQ(poll(merger), "104 105");
  close_all(merger);
  EXPECT_EQ(poll(merger), "110");
  EXPECT_TRUE(merger.done());
}

TEST(MergerDisorder, EachPortCanHaveItsOwnWindow) {
  TickMerger merger({.ports = 2, .port_reorder = {0, 5}});
  push(merger, 0, {{4}, {2}});
  push(merger, 1, {{5}, {1}});
  close_all(merger);
  EXPECT_EQ(poll(merger), "1 4 2(late) 5");
}

TEST(MergerDisorder, AFullBufferForcesTheLongestWaitingRecordOut) {
  TickMerger merger({.ports = 1, .reorder = 100, .buffer = 4});
  push(merger, 0, {{0}, {1}, {2}, {3}});
  EXPECT_EQ(poll(merger), "");
  for (std::int64_t time = 4; time < 50; ++time) {
    push(merger, 0, {{time}});
    EXPECT_EQ(poll(merger), std::to_string(time - 4));
  }
  close_all(merger);
  EXPECT_EQ(poll(merger), "46 47 48 49");
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 50, .out = 50, .forced = 46}));
}

TEST(MergerDisorder, NothingIsForcedWhenTheNextKeyItselfMakesRoom) {
  TickMerger merger({.ports = 1, .reorder = 100, .buffer = 4});
  push(merger, 0, {{90}, {1}, {2}, {3}, {110}});
  EXPECT_EQ(poll(merger), "1 2 3");
  push(merger, 0, {{50}});
  close_all(merger);
  EXPECT_EQ(poll(merger), "50 90 110");
  EXPECT_EQ(merger.stats().forced, 0U);
}

TEST(MergerDisorder, APortThatRunsAheadIsPushedBackOnBeforeAnythingIsForced) {
  TickMerger merger({.ports = 2, .reorder = 1, .buffer = 6});
  for (std::int64_t time = 0; time < 1000; ++time) {
    push(merger, 0, {{time}});
  }
  EXPECT_EQ(poll(merger), "");
  for (std::int64_t time = 0; time < 1000; ++time) {
    push(merger, 1, {{time}});
    poll(merger);
  }
  close_all(merger);
  poll(merger);
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 2000, .out = 2000}));
}

TEST(MergerDisorder, OneFutureTimeDoesNotMakeTheRestLate) {
  TimedMerger merger({.ports = 2, .max_ahead = 1s});
  push(merger, 0, {{10, 0, 10}, {9'000'000'000'000'000'000, 0, 10}, {11, 0, 11}});
  push(merger, 1, {{12, 0, 12}, {13, 0, 13}});
  close_all(merger);
  EXPECT_EQ(poll(merger), "10 9000000000000000000(bad_time) 11 12 13");
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 5, .out = 5, .bad_time = 1}));
}

TEST(MergerDisorder, AFutureTimeFollowsTheLatePolicy) {
  TimedMerger merger({.ports = 1, .late = Late::reject, .max_ahead = 5ns});
  push(merger, 0, {{15, 0, 10}, {17, 0, 11}, {16, 0, 12}});
  EXPECT_EQ(poll(merger), "15 16");
  EXPECT_EQ(merger.stats(), (MergeStats{.in = 3, .out = 2, .rejected = 1, .bad_time = 1}));
}

TEST(MergerDisorder, AFutureMarkIsIgnored) {
  TimedMerger merger({.ports = 1, .max_ahead = 5ns});
  ASSERT_TRUE(merger.port(0).advance(100, 10ns));
  ASSERT_TRUE(merger.port(0).advance(100));
  push(merger, 0, {{11, 0, 11}});
  ASSERT_TRUE(merger.port(0).advance(16, 11ns));
  push(merger, 0, {{12, 0, 12}});
  EXPECT_EQ(poll(merger, 12ns), "11 12(late)");
}

}  // namespace
}  // namespace tapeline::test
