// The contenders of `tapeline bench`, from one core to another, against their targets.

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include <tapeline/perf/contenders.hpp>
#include <tapeline/perf/latency.hpp>

#include "perf/benchmarks/race.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;

struct Course {
  std::string row;
  std::size_t ports = 2;
  std::size_t trades = 0;
  std::chrono::nanoseconds apart{};
  Hold hold{};  ///< That the releasable times allow for.
  std::vector<std::pair<std::string, Contender>> contenders;
  std::vector<Target> targets;
};

void run_course(benchmark::State& state, const Course& course) {
  static std::uint64_t seed = 0;
  Schedule schedule;
  std::vector<std::int64_t> releasable;
  std::map<std::string, Latency> all;
  Race race(Race::Cores::two);
  for (const auto& entry : course.contenders) {
    race.add(entry.first, [&] {
      const auto& [name, contender] = entry;
      return all[name]
          .add(schedule.due, contender.merges ? releasable : schedule.due,
               contender.run(schedule, {}).times, nanoseconds_a_tick())
          .value();
    });
  }
  race.run(state, course.row, course.targets, [&] {
    schedule = Schedule::even(course.trades * scale(), course.ports,
                              static_cast<double>(ticks_in(course.apart)), ++seed);
    releasable = releasable_times(
        schedule, course.hold ? std::optional(ticks_in(*course.hold)) : std::nullopt);
  });
  for (const auto& [name, latency] : all) {
    state.counters[name + " p99"] = static_cast<double>(latency.engine.quantile(0.99));
  }
}

void latency(benchmark::State& state) {
  run_course(state, {.row = "latency p50",
                     .trades = 20'000,
                     .apart = 1us,
                     .contenders = {{"tapeline", tapeline_in_memory({})},
                                    {"with a hold", tapeline_in_memory({1ms})},
                                    {"bare line", bare_cache_line()},
                                    {"Boost", boost_with_a_heap({})},
                                    {"Boost with a hold", boost_with_a_heap(1ms)},
                                    {"TBB", tbb_with_a_heap({})}},
                     .targets = {{{"bare line"}, 1 / 1.5},
                                 {{"Boost"}, 1.4},
                                 {{"TBB"}, 3},
                                 {{"Boost with a hold"}, no_target, "with a hold"}}});
}

// Several feeds get a hold of 0, so that, as in the bare loop, none is waited for.
void udp(benchmark::State& state) {
  const auto feeds = static_cast<std::size_t>(state.range(0));
  const auto lines = static_cast<std::size_t>(state.range(1));
  const std::chrono::nanoseconds hold = feeds == 1 ? 1ms : 0ms;
  run_course(state,
             {.row = "UDP p50, feeds " + std::to_string(feeds) + ", lines " + std::to_string(lines),
              .ports = feeds,
              .trades = 2000,
              .apart = 20us,
              .hold = hold,
              .contenders = {{"tapeline", tapeline_over_udp({hold}, lines)},
                             {"recv", bare_recv_loop(lines)}},
              .targets = {{{"recv"}, 1 / 1.15}}});
}

BENCHMARK(latency)->Iterations(15)->UseManualTime();
BENCHMARK(udp)->Args({1, 1})->Args({1, 2})->Args({2, 2})->Iterations(6)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
