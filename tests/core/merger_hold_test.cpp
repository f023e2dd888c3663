#include "core/ticks.hpp"

namespace tapeline::test {
namespace {

TEST(MergerHold, RecordsLeaveWithinTheHoldPastAQuietPort) {
  TickMerger merger({.ports = 2, .max_hold = 1ms});
  push(merger, 0, {{1}, {2}, {3}});
  push(merger, 1, {{1}});
  EXPECT_EQ(poll(merger, 5ms), "1 1");
  EXPECT_EQ(merger.waiting_on(), 1U);
  EXPECT_EQ(merger.next_deadline(), 6ms);
  EXPECT_EQ(poll(merger, 6ms - 1ns), "");
  EXPECT_EQ(poll(merger, 6ms), "2 3");
  EXPECT_EQ(merger.waiting_on(), 1U);
  EXPECT_EQ(merger.next_deadline(), std::chrono::nanoseconds::max());
}

TEST(MergerHold, ItCoversAPortThatNeverSentAnything) {
  TickMerger merger({.ports = 2, .max_hold = 1ms});
  push(merger, 0, {{1}, {2}, {3}});
  EXPECT_EQ(poll(merger, 0ms), "");
  EXPECT_EQ(merger.waiting_on(), 1U);
  EXPECT_EQ(poll(merger, 1ms), "1 2 3");
}

TEST(MergerHold, AClockThatIsSetBackDoesNotProlongIt) {
  TickMerger merger({.ports = 2, .max_hold = 1ms});
  push(merger, 0, {{1}, {2}});
  EXPECT_EQ(poll(merger, 2h), "");
  EXPECT_EQ(poll(merger, 1h), "1 2");
}

TEST(MergerHold, APausedConsumerBlamesNoFeed) {
  TimedMerger merger({.ports = 2, .max_hold = 1ms});
  push(merger, 0, {{1}, {3}});
  push(merger, 1, {{2}, {4}});
  EXPECT_EQ(poll(merger, 10ms), "1 2 3 4");
  EXPECT_EQ(merger.stats().late, 0U);
}

TEST(MergerHold, AClosedPortMakesNothingLate) {
  TickMerger merger({.ports = 2, .max_hold = 1ms});
  push(merger, 0, {{1}});
  merger.port(0).close();
  push(merger, 1, {{2}});
  EXPECT_EQ(poll(merger, 0ms), "1 2");
  EXPECT_EQ(poll(merger, 5ms), "");
  push(merger, 1, {{3}});
  EXPECT_EQ(poll(merger, 6ms), "3");
}

std::string equal_key_after_the_hold(Ties ties) {
  TickMerger merger({.ports = 2, .ties = ties, .max_hold = 1ms});
  push(merger, 1, {{7, 'c'}, {7, 'd'}});
  push(merger, 0, {{7, 'a'}});
  std::string out = poll(merger, 0ms) + "|";
  out += poll(merger, 1ms) + "|";
  push(merger, 0, {{7, 'b'}});
  return out + poll(merger, 1ms);
}

TEST(MergerHold, AnOvertakenTieIsLateOnlyUnderPortTies) {
  EXPECT_EQ(equal_key_after_the_hold(Ties::port), "a7|c7 d7|b7(late)");
  EXPECT_EQ(equal_key_after_the_hold(Ties::arrival), "a7 c7 d7||b7");
}

TEST(MergerHold, AnExpiredRecordTakesAlongAllThatSortsBeforeItAndNoMore) {
  TickMerger merger({.ports = 3, .max_hold = 10ns});
  push(merger, 0, {{5}});
  EXPECT_EQ(poll(merger, 0ns), "");
  push(merger, 0, {{6}});
  push(merger, 1, {{4}, {7}});
  EXPECT_EQ(poll(merger, 10ns), "4 5");
  EXPECT_EQ(poll(merger, 20ns), "6 7");
}

TEST(MergerHold, ALateRecordDoesNotWaitForAnotherHold) {
  TickMerger merger({.ports = 3, .max_hold = 10ns});
  push(merger, 0, {{5}});
  EXPECT_EQ(poll(merger, 0ns), "");
  EXPECT_EQ(poll(merger, 10ns), "5");
  push(merger, 1, {{3}, {6}});
  EXPECT_EQ(poll(merger, 11ns), "3(late)");
  push(merger, 0, {{4}});
  EXPECT_EQ(poll(merger, 12ns), "4(late)");
}

TEST(MergerHold, TheWaitRunsFromTheReceiveTimeEvenBehindANewerRecord) {
  TimedMerger merger({.ports = 2, .max_hold = 10ns});
  push(merger, 0, {{1, 0, 108}, {2, 0, 100}, {3, 0, 109}});
  EXPECT_EQ(poll(merger, 109ns), "");
  EXPECT_EQ(merger.next_deadline(), 110ns);
  EXPECT_EQ(poll(merger, 110ns), "1 2");
}

TEST(MergerHold, ItCoversTheWindow) {
  TickMerger merger({.ports = 1, .reorder = 1000, .max_hold = 10ns});
  push(merger, 0, {{5}});
  EXPECT_EQ(poll(merger, 0ns), "");
  push(merger, 0, {{9}, {4}});
  EXPECT_EQ(poll(merger, 10ns), "4 5");
  push(merger, 0, {{3}});
  EXPECT_EQ(poll(merger, 11ns), "3(late)");
}

template <class AnyMerger>
void expect_backlog_is_taken_first() {
  AnyMerger merger({.ports = 2, .max_hold = 10ns});
  push(merger, 0, {{5, 0, 100}});
  merger.port(1).declare_backlog(110ns);
  EXPECT_EQ(poll(merger, 500ns), "");
  push(merger, 1, {{4, 0, 110}});
  merger.port(1).declare_backlog(111ns);
  EXPECT_EQ(poll(merger, 500ns), "4 5");
  push(merger, 0, {{6, 0, 200}});
  EXPECT_EQ(poll(merger, 500ns), "");
  merger.port(1).clear_backlog();
  EXPECT_EQ(poll(merger, 500ns), "6");
}

TEST(MergerHold, InputReceivedBeforeTheDeadlineIsTakenFirst) {
  expect_backlog_is_taken_first<TimedMerger>();
  expect_backlog_is_taken_first<TimedSymbolMerger>();
}

TEST(MergerHold, RecordsThatComeDuringASlowCallbackGetTheirWholeHold) {
  TickMerger merger({.ports = 2, .max_hold = 10ns});
  push(merger, 0, {{1}});
  ASSERT_TRUE(merger.port(1).advance(1));
  EXPECT_EQ(merger.poll(0ns, [&](const Tick& /*tick*/) { push(merger, 0, {{3}}); }), 1U);
  EXPECT_EQ(poll(merger, 1000ns), "");
  EXPECT_EQ(poll(merger, 1010ns), "3");
}

}  // namespace
}  // namespace tapeline::test
