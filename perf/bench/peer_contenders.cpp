#include <chrono>

#include <tapeline/perf/contenders.hpp>

#include "perf/peers/bare_line.hpp"
#include "perf/peers/queues.hpp"

namespace tapeline::perf {
namespace {

// Most trades follow the one before sooner than a cache line can cross.
bool is_dense(const Schedule& schedule) {
  const std::int64_t near = ticks_in(std::chrono::nanoseconds(150));
  std::size_t close_behind = 0;
  for (std::size_t trade = 1; trade < schedule.due.size(); ++trade) {
    close_behind += schedule.due[trade] - schedule.due[trade - 1] < near ? 1U : 0U;
  }
  return 2 * close_behind > schedule.due.size();
}

}  // namespace

Contender bare_cache_line() {
  return {bare_line_name, false,
          [round = std::size_t{0}](const Schedule& schedule, const Rig& rig) mutable {
            BareLine path(++round);
            return run_open_loop(path, schedule, rig);
          }};
}

Contender boost_with_a_heap(Hold hold) {
  return {.name = "Boost and a heap", .run = [hold](const Schedule& schedule, const Rig& rig) {
            return is_dense(schedule) ? through_a_heap<BoostQueue, 64>(hold, schedule, rig)
                                      : through_a_heap<BoostQueue>(hold, schedule, rig);
          }};
}

Contender tbb_with_a_heap(Hold hold) {
  return {.name = "TBB and a heap", .run = [hold](const Schedule& schedule, const Rig& rig) {
            return through_a_heap<TbbQueue>(hold, schedule, rig);
          }};
}

}  // namespace tapeline::perf
