#include "engine/replay/pacer.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include <gmock/gmock.h>

namespace tapeline::feeds {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Times = std::vector<nanoseconds>;

/// Its clock moves only in a sleep, and each of those is 50 us too long.
struct Pacing : ::testing::Test {
  /// When each record left, from the start of this loop.
  Times play(const Times& recorded, PaceSetup setup) {
    setup.clock = [this] { return now; };
    setup.report = &report;
    const auto time_of = [](nanoseconds time) { return std::optional(time.count()); };
    Pacer<nanoseconds, decltype(time_of)> pacer(std::move(setup), time_of);
    tapeline::detail::Ring<nanoseconds> ring(16);
    Output<nanoseconds> output(ring);
    tapeline::detail::RingReader<nanoseconds> reader(ring);
    std::vector<Item<nanoseconds>> items(recorded.size());
    for (std::size_t index = 0; index < items.size(); ++index) {
      items[index].value = recorded[index];
    }
    const nanoseconds start = now;
    Times left;
    for (std::span<const Item<nanoseconds>> rest = items; left.size() < recorded.size();) {
      rest = rest.subspan(pacer.push(0, rest, output));
      const Step step = pacer.poll(now, output);
      for (const auto* item = reader.peek(); item != nullptr; item = reader.peek()) {
        EXPECT_EQ(item->value, recorded[left.size()]);
        left.push_back(now - start);
        reader.pop();
      }
      now = step.deadline == Step().deadline ? now : step.deadline + 50us;
    }
    EXPECT_TRUE(pacer.finish(0, output));
    return left;
  }

  nanoseconds now = 5h;
  PaceReport report;
};

TEST_F(Pacing, LatenessDoesNotGrowAndASecondLoopIsPacedToo) {
  Times recorded;
  Times expected;
  for (int event = 0; event < 1000; ++event) {
    recorded.emplace_back(9h + (event * 1ms));
    expected.emplace_back(event == 0 ? 0us : (event * 2ms) + 50us);
  }
  EXPECT_EQ(play(recorded, {.speed = 0.5}), expected);
  EXPECT_EQ(play(recorded, {.speed = 0.5}), expected);
  EXPECT_EQ(report.lateness.count(), 2000U);
  EXPECT_EQ(report.lateness.greatest(), 50'000);
  EXPECT_EQ(report.scheduled, 2 * 1998ms);
  EXPECT_EQ(report.elapsed, report.scheduled + 100us);
}

TEST_F(Pacing, RecordsThatFellDueInOneSleepLeaveTogether) {
  EXPECT_EQ(play({0us, 20us, 40us, 60us, 80us}, {}), (Times{0us, 70us, 70us, 70us, 130us}));
}

TEST_F(Pacing, OneThatStepsBackGoesAtOnceAndMovesNoOther) {
  EXPECT_EQ(play({0ms, 5ms, 2ms, 6ms}, {}), (Times{0us, 5050us, 5050us, 6050us}));
}

TEST_F(Pacing, AfterOneFromFarAheadTheRestAreStillPaced) {
  EXPECT_EQ(play({0ms, 18h, 2ms, 3ms}, {.max_gap = 1s}),
            (Times{0us, 1'000'050us, 1'000'050us, 1'001'050us}));
  EXPECT_EQ(report.gaps_cut, 1U);
  EXPECT_EQ(report.longest_gap, 18h);
}

TEST(Histogram, GivesEveryQuantileToOnePercentAndNeverTooLow) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> values;
  tapeline::Histogram histogram;
  while (values.size() < 1024) {
    const std::uint64_t shift = 1 + (random() % 63);
    histogram.add(values.emplace_back(static_cast<std::int64_t>(random() >> shift)));
  }
  std::ranges::sort(values);
  for (std::size_t rank = 1; rank <= values.size(); ++rank) {
    const std::int64_t error =
        histogram.quantile(static_cast<double>(rank) / 1024) - values[rank - 1];
    EXPECT_TRUE(error >= 0 && error <= values[rank - 1] / 128) << values[rank - 1];
  }
}

}  // namespace
}  // namespace tapeline::feeds
