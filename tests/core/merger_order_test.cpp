#include <array>
#include <limits>
#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

#include "core/ticks.hpp"

namespace tapeline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(MergerOrder, ReleaseTableUnderArrivalTies) {
  TickMerger merger({.ports = 2, .ties = Ties::arrival});
  push(merger, 1, {{1, 'A'}, {2, 'A'}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 0, {{3, 'B'}});
  EXPECT_EQ(poll(merger), "A1 A2");
  push(merger, 0, {{5, 'A'}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 1, {{4, 'C'}});
  EXPECT_EQ(poll(merger), "B3 C4");
  push(merger, 0, {{5, 'C'}});
  EXPECT_EQ(poll(merger), "");
  push(merger, 1, {{5, 'C'}});
  EXPECT_EQ(poll(merger), "A5 C5 C5");
}

TEST(MergerOrder, UnderArrivalTiesAnEqualKeyLeavesAtOnceFromAnyPort) {
  TickMerger merger({.ports = 9, .ties = Ties::arrival});
  for (std::size_t port = 0; port < merger.ports(); ++port) {
    ASSERT_TRUE(merger.port(port).advance(5));
  }
  EXPECT_EQ(poll(merger), "");
  for (std::size_t port = merger.ports(); port-- > 0;) {
    push(merger, port, {{5}});
    EXPECT_EQ(poll(merger), "5") << "port " << port;
  }
}

TEST(MergerOrder, PortTiesWaitForLowerPortsToPassAndHigherPortsToReach) {
  TickMerger merger({.ports = 3});
  push(merger, 1, {{7, 'b'}});
  ASSERT_TRUE(merger.port(0).advance(7));
  ASSERT_TRUE(merger.port(2).advance(6));
  EXPECT_EQ(poll(merger), "");
  EXPECT_EQ(merger.waiting_on(), 2U);
  ASSERT_TRUE(merger.port(2).advance(7));
  EXPECT_EQ(poll(merger), "");
  EXPECT_EQ(merger.waiting_on(), 0U);
  push(merger, 0, {{7, 'a'}});
  EXPECT_EQ(poll(merger), "a7");
  ASSERT_TRUE(merger.port(0).advance(8));
  EXPECT_EQ(poll(merger), "b7");
}

TEST(MergerOrder, EqualKeysLeaveInPortOrderAtEveryBatchSize) {
  for (const std::size_t limit : {1U, 2U, 3U, 4U}) {
    TickMerger merger({.ports = 2});
    std::string symbols;
    const auto drain = [&] {
      while (merger.poll({}, [&](const Tick& tick) { symbols += tick.symbol; }, limit) != 0) {
      }
    };
    push(merger, 1, {{7, 'c'}, {7, 'd'}});
    drain();
    push(merger, 0, {{7, 'a'}});
    drain();
    push(merger, 0, {{7, 'b'}});
    close_all(merger);
    drain();
    EXPECT_EQ(symbols, "abcd") << "limit " << limit;
  }
}

TEST(MergerOrder, NoKeyIsASentinel) {
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  // One copy of each goes through the tournament; hundreds go through batches.
  for (const std::size_t copies : {1U, 300U}) {
    for (const std::int64_t window : {std::int64_t{0}, highest}) {
      TickMerger merger({.ports = 3, .reorder = window});
      std::vector<std::int64_t> expected;
      std::size_t port = 0;
      for (const std::int64_t key : {lowest, std::int64_t{-1}, std::int64_t{0}, highest}) {
        for (std::size_t copy = 0; copy < copies; ++copy) {
          push(merger, port++ % 3, {{key}});
          expected.push_back(key);
        }
      }
      close_all(merger);
      std::vector<std::int64_t> keys;
      merger.poll({}, [&](const Tick& tick) { keys.push_back(tick.time); });
      EXPECT_EQ(keys, expected);
      EXPECT_EQ(merger.stats().late, 0U);
      EXPECT_TRUE(merger.done());
    }
  }
}

TEST(MergerOrder, TheHighestKeyDoesNotCloseAPort) {
  TickMerger merger({.ports = 1});
  ASSERT_TRUE(merger.port(0).advance(std::numeric_limits<std::int64_t>::max()));
  EXPECT_EQ(poll(merger), "");
  EXPECT_FALSE(merger.done());
}

template <auto KeyOf>
std::string symbols_by() {
  Merger<Tick, KeyOf> merger({.ports = 2});
  push(merger, 0, {{10, 'A', 50}});
  push(merger, 1, {{20, 'B', 30}});
  close_all(merger);
  std::string symbols;
  merger.poll({}, [&](const Tick& tick) { symbols += tick.symbol; });
  return symbols;
}

TEST(MergerOrder, TheKeyChoosesBetweenEventAndReceiveTime) {
  EXPECT_EQ(symbols_by<&Tick::time>(), "AB");
  EXPECT_EQ(symbols_by<&Tick::received>(), "BA");
}

TEST(MergerOrder, IdenticalRecordsAllSurvive) {
  TickMerger merger({.ports = 2});
  push(merger, 0, {{1, 'A'}, {1, 'A'}});
  push(merger, 1, {{1, 'A'}});
  close_all(merger);
  EXPECT_EQ(poll(merger), "A1 A1 A1");
}

TEST(MergerOrder, AFullRingSaysSoAndStillCloses) {
  TickMerger merger({.ports = 2, .capacity = 3});
  const std::array<Tick, 5> ticks{{{1}, {2}, {3}, {4}, {5}}};
  EXPECT_EQ(merger.port(0).try_push(ticks), 3U);
  EXPECT_EQ(poll(merger), "");
  EXPECT_FALSE(merger.port(0).try_push(ticks[3]));
  EXPECT_FALSE(merger.port(0).advance(4));
  merger.port(0).close();
  merger.port(0).close();
  merger.port(1).close();
  EXPECT_FALSE(merger.done());
  EXPECT_EQ(poll(merger), "1 2 3");
  EXPECT_TRUE(merger.done());
  EXPECT_FALSE(merger.port(0).try_push(ticks[3]));
  EXPECT_EQ(merger.waiting_on(), std::nullopt);
}

TEST(MergerOrder, MarksOnAPortThatIsAheadDoNotFillItsRing) {
  TickMerger merger({.ports = 9, .capacity = 16});
  for (std::int64_t time = 0; time < 5000; ++time) {
    ASSERT_TRUE(merger.port(7).advance(time));
    EXPECT_EQ(poll(merger), "");
  }
}

void expect_offered_again(std::int64_t ports, std::int64_t run_length, std::int64_t throw_at) {
  SCOPED_TRACE(std::to_string(ports) + " ports, runs of " + std::to_string(run_length));
  constexpr std::int64_t count = 6000;
  TickMerger merger({.ports = static_cast<std::size_t>(ports)});
  for (std::int64_t time = 0; time < count; ++time) {
    push(merger, static_cast<std::size_t>((time / run_length) % ports), {{time}});
  }
  close_all(merger);
  std::int64_t next = 0;
  bool armed = true;
  const auto sink = [&](const Tick& tick) {
    if (tick.time == throw_at && std::exchange(armed, false)) {
      throw std::runtime_error("disk full");
    }
    EXPECT_EQ(tick.time, next++);
  };
  EXPECT_THROW(merger.poll({}, sink), std::runtime_error);
  EXPECT_EQ(merger.stats().out, static_cast<std::uint64_t>(throw_at));
  merger.poll({}, sink);
  EXPECT_EQ(next, count);
  EXPECT_EQ(merger.stats(), (MergeStats{.in = count, .out = count}));
}

TEST(MergerOrder, ARecordIsOfferedAgainAfterTheSinkThrows) {
  // Between them these throw in the tournament, the two-port merge, a batch and a copied run.
  for (const std::int64_t throw_at : {3, 150, 5010}) {
    expect_offered_again(2, 1, throw_at);
    expect_offered_again(5, 1, throw_at);
    expect_offered_again(5, 50, throw_at);
  }
}

TEST(MergerOrder, PortsSurviveAMoveOfTheMerger) {
  TickMerger first({.ports = 1});
  const auto port = first.port(0);
  TickMerger second = std::move(first);
  ASSERT_TRUE(port.try_push(Tick{4}));
  EXPECT_EQ(poll(second), "4");
}

TEST(MergerOptions, BadOnesAreRefusedByName) {
  const auto refusal = [](const MergeOptions& options) {
    return [options] { const TickMerger merger(options); };
  };
  const auto naming = [](const char* text) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(text));
  };
  EXPECT_THAT(refusal({.ports = 0}), naming("ports is 0"));
  EXPECT_THAT(refusal({.ports = 65'537}), naming("from 1 to 65536"));
  EXPECT_THAT(refusal({.capacity = 0}), naming("capacity is 0"));
  EXPECT_THAT(refusal({.buffer = 0}), naming("buffer is 0"));
  EXPECT_THAT(refusal({.reorder = -1}), naming("window is negative"));
  EXPECT_THAT(refusal({.port_reorder = {1}}), naming("1 windows for 2 ports"));
  EXPECT_THAT(refusal({.max_hold = -1ns}), naming("max_hold is negative"));
  EXPECT_THAT(refusal({.max_ahead = 1s}), naming("receive time"));
  TickMerger merger({.ports = 2});
  EXPECT_THROW(static_cast<void>(merger.port(2)), std::out_of_range);
}

}  // namespace
}  // namespace tapeline::test
