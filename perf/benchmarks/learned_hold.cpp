// The learned hold against the best fixed one, which is chosen with hindsight. The clock is
// simulated, so the times are waits and not work.

#include <array>

#include "perf/benchmarks/race.hpp"
#include "perf/rig/distant_feeds.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;

struct HoldCourse {
  const char* name;
  DistantFeed each;
  std::array<double, 3> delays{20, 90, 200};
  double speedup = 1 / 1.1;
};

const std::array<HoldCourse, 5> hold_courses{{
    {.name = "quiet feeds", .each = {.apart = 1000}, .speedup = 2},
    {.name = "busy feeds", .each = {.apart = 10, .trade_share = 0.1}},
    {.name = "drifting and bursty feeds", .each = {.apart = 300, .drift = 15, .burst_service = 3}},
    {.name = "feeds at one distance", .each = {.jitter = 5, .apart = 300}, .delays = {50, 50, 50}},
    {.name = "ten trades a second", .each = {.apart = 100'000}},
}};

void learned_hold(benchmark::State& state) {
  constexpr double target = 0.001;
  const HoldCourse& course = hold_courses.at(static_cast<std::size_t>(state.range(0)));
  std::vector<DistantFeed> feeds;
  for (const double delay : course.delays) {
    feeds.emplace_back(course.each).delay = delay;
  }
  static std::uint64_t seed = 0;
  std::vector<DistantMessage> messages;
  const auto mean_wait = [](const HoldResult& result) {
    verify(result.late_share <= 2 * target);
    return 1000 * result.mean_wait;
  };
  Race race(Race::Cores::one);
  race.add("tapeline",
           [&] { return mean_wait(merge_distant(messages, feeds.size(), 1ms, target)); });
  race.add("best fixed hold",
           [&] { return mean_wait(best_fixed_hold(messages, feeds.size(), 1ms, target)); });
  race.run(state, std::string("mean wait, ") + course.name, {{{"best fixed hold"}, course.speedup}},
           [&] {
             messages =
                 messages_of(feeds, 1e5 * course.each.apart / course.each.trade_share, ++seed);
           });
}

BENCHMARK(learned_hold)->DenseRange(0, hold_courses.size() - 1)->Iterations(1)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
