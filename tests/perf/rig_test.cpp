#include <array>
#include <numeric>
#include <vector>

#include <gmock/gmock.h>

#include "rig/merger_path.hpp"
#include "rig/open_loop.hpp"

namespace tapeline::perf {
namespace {

TEST(Rig, ATradeIsReleasableOnceEveryOtherPortHasSpoken) {
  const Schedule schedule{.ports = 3, .due = {0, 10, 20, 30, 40, 50}, .port = {0, 0, 1, 2, 0, 0}};
  EXPECT_THAT(releasable_times(schedule), testing::ElementsAre(30, 30, 40, 50, 50, 50));
}

TEST(Rig, PercentilesAreTheNearestRank) {
  std::vector<double> samples(2000);
  std::iota(samples.rbegin(), samples.rend(), 1);
  const Percentiles found = Percentiles::of(samples);
  EXPECT_THAT((std::array{found.p50, found.p90, found.p99, found.p999, found.max}),
              testing::ElementsAre(1000, 1800, 1980, 1998, 2000));
  EXPECT_EQ(Percentiles::of({7}).p50, 7);
}

TEST(Rig, LatencySplitsIntoWaitingAndTheEngine) {
  const Latency latency =
      summarise(std::array<std::int64_t, 1>{100}, std::array<std::int64_t, 1>{130},
                std::array<std::int64_t, 1>{134}, 0.5);
  EXPECT_EQ(latency.total.p50, 17);
  EXPECT_EQ(latency.wait.p50, 15);
  EXPECT_EQ(latency.engine.p50, 2);
}

struct LosesATrade : MergerPath {
  using MergerPath::MergerPath;
  bool try_push(std::uint32_t port, const Trade& trade) {
    return trade.seq == 499 || MergerPath::try_push(port, trade);
  }
};

TEST(Rig, ARunThatMissesItsCountFails) {
  const Schedule schedule = Schedule::even(500, 2, 100, 1);
  MergerPath whole(2);
  try {
    EXPECT_EQ(run_open_loop(whole, schedule).size(), 500U);
  } catch (const TooFewCores& error) {
    GTEST_SKIP() << error.what();
  }
  LosesATrade lossy(2);
  EXPECT_THAT([&] { static_cast<void>(run_open_loop(lossy, schedule)); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("whole and in order")));
}

}  // namespace
}  // namespace tapeline::perf
