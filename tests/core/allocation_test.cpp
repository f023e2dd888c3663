#include <random>
#include <vector>

#include "core/ticks.hpp"
#include "support/allocations.hpp"

namespace tapeline::test {
namespace {

struct Usage {
  std::size_t allocations;
  MergeStats stats;
};

// Bursts, steps back, future times, marks and a port that falls silent, from the very first call.
template <class AnyMerger>
Usage run_a_rough_day(const MergeOptions& options, const auto& sink) {
  AnyMerger merger(options);
  std::mt19937_64 random(3);
  std::int64_t time = 1000;
  watch_allocations(true);
  for (int round = 0; round < 300; ++round) {
    const std::size_t speaking = options.ports - (round % 20 < 10 ? 0 : 1);
    for (std::size_t left = round % 7 == 0 ? 1500 : random() % 20; left != 0; --left) {
      const auto port = merger.port(random() % speaking);
      const std::int64_t skew = random() % 400 == 0 ? std::int64_t(random() % 2000) - 1000 : 0;
      ++time;
      static_cast<void>(random() % 10 == 0
                            ? port.advance(time - 50)
                            : port.try_push(Tick{time + skew, char('A' + (random() % 26)), time}));
    }
    merger.poll(std::chrono::nanoseconds(time), sink, unlimited, sink);
    static_cast<void>(merger.waiting_on());
    static_cast<void>(merger.next_deadline());
  }
  close_all(merger);
  merger.poll(std::chrono::nanoseconds(time), sink, unlimited, sink);
  watch_allocations(false);
  EXPECT_TRUE(merger.done());
  return {take_allocation_count(), merger.stats()};
}

template <class AnyMerger>
MergeStats expect_no_allocation(const MergeOptions& options) {
  const Usage usage = run_a_rough_day<AnyMerger>(options, [](const Tick& /*tick*/) {});
  EXPECT_EQ(usage.allocations, 0U);
  EXPECT_GT(usage.stats.out, 10'000U);
  EXPECT_GT(usage.stats.late, 0U);
  return usage.stats;
}

TEST(MergerAllocation, NoneOnAnySelectionPath) {
  for (const std::size_t ports : {2U, 8U, 40U}) {
    expect_no_allocation<TickMerger>({.ports = ports});
    expect_no_allocation<TickMerger>({.ports = ports, .ties = Ties::arrival, .max_hold = 20ns});
  }
}

TEST(MergerAllocation, NoneWithWindowsGroupsOrAFullBuffer) {
  const MergeOptions options{.ports = 3,
                             .reorder = 200,
                             .late = Late::reject,
                             .buffer = 100,
                             .max_hold = 500ns,
                             .max_ahead = 300ns};
  for (const MergeStats& stats : {expect_no_allocation<TimedMerger>(options),
                                  expect_no_allocation<TimedSymbolMerger>(options)}) {
    EXPECT_GT(stats.forced, 0U);
    EXPECT_GT(stats.bad_time, 0U);
  }
}

TEST(MergerAllocation, OneInTheSinkWouldBeSeen) {
  std::vector<Tick> kept;
  EXPECT_GT(
      run_a_rough_day<TickMerger>({}, [&](const Tick& tick) { kept.push_back(tick); }).allocations,
      0U);
}

}  // namespace
}  // namespace tapeline::test
