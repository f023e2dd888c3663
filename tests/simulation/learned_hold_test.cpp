#include <gtest/gtest.h>

#include "perf/rig/distant_feeds.hpp"
#include "simulation/seeds.hpp"

namespace tapeline::simulation {
namespace {

using namespace std::chrono_literals;
using perf::DistantFeed;

std::vector<DistantFeed> feeds_of(Random& random, double duration, double trades) {
  std::vector<DistantFeed> feeds(2 + random.below(7));
  for (DistantFeed& feed : feeds) {
    feed = {.delay = random.pick({20.0, 25.0, 90.0, 200.0}),
            .jitter = random.pick({0.2, 2.0, 20.0}),
            .trade_share = random.pick({1.0, 1.0, 0.3}),
            .drift = random.pick({0.0, 18.0}),
            .burst_service = random.pick({0.0, 2.0, 8.0}),
            .clock_offset = 1.7e12};
    feed.apart = duration * static_cast<double>(feeds.size()) / trades * feed.trade_share;
  }
  if (random.one_in(2)) {
    feeds.back().dies_at = duration / random.pick({2, 10});
  }
  return feeds;
}

TEST(LearnedHold, KeepsWithinTwiceItsTargetAndItsCapAsFeedsDriftBurstAndDie) {
  const std::uint64_t first = from_environment("TAPELINE_SEED").value_or(1);
  std::size_t runs_with_late_trades = 0;
  for (std::uint64_t seed = first; seed < first + from_environment("TAPELINE_SEEDS").value_or(24);
       ++seed) {
    Random random(seed);
    const double target = random.pick({0.01, 0.001, 0.001});
    const double duration = random.pick({2e6, 2e7, 2e8});
    const std::vector<DistantFeed> feeds = feeds_of(random, duration, 100'000);
    const perf::HoldResult result =
        perf::merge_distant(perf::messages_of(feeds, duration, seed), feeds.size(), 1ms, target);
    EXPECT_LE(result.late_share, 2 * target) << "TAPELINE_SEED=" << seed;
    EXPECT_LE(result.longest_wait, 1ms) << "TAPELINE_SEED=" << seed;
    EXPECT_LT(result.mean_wait, 500) << "TAPELINE_SEED=" << seed;
    runs_with_late_trades += result.late_share > 0 ? 1 : 0;
  }
  EXPECT_GT(runs_with_late_trades, 0U);
}

struct Sale {
  std::int64_t event = 0;
  std::int64_t received = 0;
};

TEST(LearnedHold, WaitsTheCapUntilItHasLearntAndThenTheSlowestFeedsTradesDoNotWait) {
  Merger<Sale, &Sale::event, &Sale::received> merger(
      {.ports = 2, .max_hold = 1ms, .late_target = 1e-4});
  const std::array<std::int64_t, 2> delays{20'000, 200'000};
  const auto wait_of = [&](std::size_t port, std::int64_t event) {
    const std::chrono::nanoseconds received(event + delays.at(port));
    EXPECT_TRUE(merger.port(port).try_push({event, received.count()}));
    std::chrono::nanoseconds now = received;
    while (merger.poll(now, [](const Sale&) {}) == 0) {
      now = merger.next_deadline();
    }
    return now - received;
  };
  for (std::int64_t round = 0; round < 100; ++round) {
    const std::chrono::nanoseconds of_near = wait_of(0, round * 10'000'000);
    const std::chrono::nanoseconds of_far = wait_of(1, (round * 10'000'000) + 5'000'000);
    if (round < 31) {
      EXPECT_EQ(std::pair(of_near, of_far), std::pair(1'000'000ns, 1'000'000ns));
      EXPECT_EQ(merger.learned_hold(1), std::nullopt);
    } else if (round > 31) {
      EXPECT_TRUE(of_near >= 180us && of_near < 183us) << of_near.count();
      EXPECT_EQ(of_far, 0ns);
    }
  }
}

TEST(LearnedHold, NeedsACapAReceiveTimeAndAShare) {
  using Timed = Merger<Sale, &Sale::event, &Sale::received>;
  EXPECT_THROW(Timed({.late_target = 0.01}), std::invalid_argument);
  EXPECT_THROW(Timed({.max_hold = 1ms, .late_target = 1}), std::invalid_argument);
  EXPECT_THROW((Merger<Sale, &Sale::event>({.max_hold = 1ms, .late_target = 0.01})),
               std::invalid_argument);
}

}  // namespace
}  // namespace tapeline::simulation
