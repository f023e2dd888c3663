// Two ports at a million trades a second, from one core to another, on the open-loop rig.

#include <map>
#include <string>
#include <vector>

#include <tbb/concurrent_queue.h>

#include "benchmarks/race.hpp"
#include "peers/heap_path.hpp"
#include "rig/merger_path.hpp"
#include "rig/open_loop.hpp"

namespace tapeline::perf {
namespace {

constexpr std::size_t ports = 2;
constexpr std::size_t trades_a_round = 10'000;
constexpr double nanoseconds_apart = 1000;

class TbbQueue {
 public:
  bool push(const Trade& trade) {
    queue_.push(trade);
    return true;
  }
  bool pop(Trade& trade) { return queue_.try_pop(trade); }

 private:
  tbb::concurrent_queue<Trade> queue_;
};

void latency(benchmark::State& state) {
  std::uint64_t seed = 0;
  Schedule schedule;
  std::vector<std::int64_t> releasable;
  std::map<std::string, std::vector<double>> details;
  Race race(Race::Cores::two);
  const auto add = [&](const std::string& name, const std::vector<std::int64_t>& from, auto make) {
    race.add(name, [&, name, make] {
      auto path = make();
      const Latency measured =
          summarise(schedule.due, from, run_open_loop(path, schedule), nanoseconds_a_tick());
      details[name + " p99"].push_back(measured.engine.p99);
      details[name + " p99.9"].push_back(measured.engine.p999);
      if (name == "tapeline") {
        details["wait for the other feed p50"].push_back(measured.wait.p50);
        details["tapeline from due p50"].push_back(measured.total.p50);
      }
      return measured.engine.p50;
    });
  };
  add("tapeline", releasable, [] { return MergerPath(ports); });
  // The clock stands still, so the hold never expires and only its bookkeeping is measured.
  add("with a hold", releasable,
      [] { return MergerPath({.ports = ports, .max_hold = std::chrono::milliseconds(1)}); });
  add("bare line", schedule.due, [&] { return BareLine(seed); });
  add("Boost", releasable, [] { return HeapPath<BoostQueue>(ports); });
  add("TBB", releasable, [] { return HeapPath<TbbQueue>(ports); });

  race.run(state, "latency p50",
           {{{"bare line"}, 1 / 1.5},
            {{"Boost"}, 1.4},
            {{"TBB"}, 3},
            {{"Boost"}, no_target, "with a hold"}},
           [&] {
             schedule = Schedule::even(trades_a_round, ports,
                                       nanoseconds_apart / nanoseconds_a_tick(), ++seed);
             releasable = releasable_times(schedule);
           });
  for (const auto& [name, samples] : details) {
    state.counters[name] = median(samples);
  }
}

BENCHMARK(latency)->Iterations(50)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
