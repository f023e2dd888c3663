#include <benchmark/benchmark.h>

#include <tapeline/core/simd.hpp>

#include "perf/benchmarks/race.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  benchmark::AddCustomContext("simd", std::string(tapeline::simd_target()));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return tapeline::perf::print_races() ? 0 : 1;
}
