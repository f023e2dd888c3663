#include <chrono>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>

#include <gtest/gtest.h>

#include <tapeline/core/timers.hpp>

namespace tapeline {
namespace {

using namespace std::chrono_literals;

struct Diary {
  void operator()(const Trade& trade) { text += " T" + std::to_string(trade.ts_event); }
  void operator()(const Timer& timer) {
    text += " " + std::to_string(timer.id) + "@" + std::to_string(timer.time);
    on_timer(timer);
  }

  std::string text{};
  std::function<void(const Timer&)> on_timer = [](const Timer& /*timer*/) {};
};

static_assert(detail::TakesEvent<Timed<Diary>, Trade, NameTable>);
static_assert(!detail::TakesEvent<Timed<Diary>, Quote, NameTable>);
static_assert(detail::HandlerOf<Timed<Diary>, NameTable, Trade, Quote, Status>);

struct TapeTimers : ::testing::Test {
  std::string play(std::initializer_list<std::int64_t> times) {
    for (const std::int64_t time : times) {
      timed(Trade{.ts_event = time}, names);
    }
    return std::exchange(diary.text, {});
  }

  NameTable names;
  Timers timers;
  Diary diary;
  Timed<Diary> timed{diary, timers};
};

TEST_F(TapeTimers, FireInOrderBeforeTheFirstRecordThatReachesThem) {
  timers.at(20, 1);
  timers.after(5ns, 2);
  timers.at(20, 3);
  timers.at(99, 4);
  EXPECT_FALSE(timers.now());
  EXPECT_EQ(play({10, 14, 20, 21}), " T10 T14 2@15 1@20 3@20 T20 T21");
}

TEST_F(TapeTimers, APeriodKeepsToItsMultiplesThroughAPauseAndBefore1970) {
  timers.every(10ns, 1);
  EXPECT_EQ(play({-13, 20, 21}), " T-13 1@-10 1@0 1@10 1@20 T20 T21");
  timers.cancel(1);
  EXPECT_EQ(play({50}), " T50");
}

TEST_F(TapeTimers, OneThatIsSetByAnotherCountsFromThatOnesTime) {
  timers.at(15, 1);
  diary.on_timer = [this](const Timer& timer) {
    if (timer.id == 1) {
      timers.after(2ns, 2);
    }
  };
  EXPECT_EQ(play({10, 30}), " T10 1@15 2@17 T30");
}

TEST_F(TapeTimers, NeitherALateRecordNorAFalseTimeMovesTheClock) {
  timers.at(50, 1);
  EXPECT_EQ(play({30, 10}), " T30 T10");
  Trade ahead{.ts_event = 1000};
  ahead.set(TradeFlag::bad_time);
  timed(ahead, names);
  EXPECT_EQ(timers.now(), 30);
  timers.at(20, 2);
  EXPECT_EQ(play({11}), " T1000 2@20 T11");
}

TEST_F(TapeTimers, ThoseThatCouldNeverEndAreRefused) {
  EXPECT_THROW(timers.every(0ns), std::invalid_argument);
  EXPECT_THROW(timers.after(-1ns), std::invalid_argument);
  timers.after(std::chrono::nanoseconds::max());
  EXPECT_EQ(play({5, std::numeric_limits<std::int64_t>::max()}), " T5 T9223372036854775807");
}

}  // namespace
}  // namespace tapeline
