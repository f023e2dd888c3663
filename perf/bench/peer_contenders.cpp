#include <utility>

#include "bench/contenders.hpp"
#include "peers/bare_line.hpp"
#include "peers/heap_path.hpp"

namespace tapeline::perf {
namespace {

template <class Queue>
Contender with_a_heap(std::string name, Hold hold) {
  return {.name = std::move(name), .run = [hold](const Schedule& schedule, const Rig& rig) {
            if (hold) {
              HeapPath<Queue, 1, true> path(schedule.ports, ticks_in(*hold));
              return run_open_loop(path, schedule, rig);
            }
            HeapPath<Queue> path(schedule.ports);
            return run_open_loop(path, schedule, rig);
          }};
}

}  // namespace

Contender bare_cache_line() {
  return {"bare cache line", false,
          [round = std::size_t{0}](const Schedule& schedule, const Rig& rig) mutable {
            BareLine path(++round);
            return run_open_loop(path, schedule, rig);
          }};
}

Contender boost_with_a_heap(Hold hold) { return with_a_heap<BoostQueue>("Boost and a heap", hold); }
Contender tbb_with_a_heap(Hold hold) { return with_a_heap<TbbQueue>("TBB and a heap", hold); }

}  // namespace tapeline::perf
