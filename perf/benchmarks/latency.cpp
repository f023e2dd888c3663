// The contenders of `tapeline bench`, from one core to another, against their targets.

#include <chrono>
#include <string>
#include <vector>

#include <tapeline/perf/contenders.hpp>

#include "perf/benchmarks/course.hpp"

namespace tapeline::perf {
namespace {

using namespace std::chrono_literals;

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
                                 {{"Boost with a hold"}, 1.4, "with a hold"}}});
}

BENCHMARK(latency)->Iterations(15)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
