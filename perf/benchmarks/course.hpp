#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include <tapeline/perf/contenders.hpp>
#include <tapeline/perf/latency.hpp>

#include "perf/benchmarks/race.hpp"

namespace tapeline::perf {

/// A race on the open-loop rig, for the median of the engine's own time.
struct Course {
  std::string row;
  std::size_t ports = 2;
  std::size_t trades = 0;
  std::chrono::nanoseconds apart{};
  Hold hold{};  ///< That the releasable times allow for.
  std::vector<std::pair<std::string, Contender>> contenders;
  std::vector<Target> targets;
};

inline void run_course(benchmark::State& state, const Course& course) {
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

}  // namespace tapeline::perf
