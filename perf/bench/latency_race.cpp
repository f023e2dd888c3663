#include <memory>
#include <stdexcept>
#include <utility>

#include <tapeline/perf/latency_race.hpp>

#include "perf/rig/pass_on.hpp"

namespace tapeline::perf {

LatencyRace::LatencyRace(BenchOptions options) : options_(std::move(options)) {
  if (options_.path != BenchPath::memory) {
    throw std::invalid_argument("your own contenders run in memory. Leave the path as it is.");
  }
}

LatencyRace& LatencyRace::add_operator(std::string name, MakeOperator make) {
  if (!make) {
    throw std::invalid_argument("'" + name + "' needs a function that makes its operator.");
  }
  if (!std::exchange(has_operators_, true)) {
    add_behind_the_merge("empty operator", [] { return std::make_unique<PassOn>(); });
  }
  add_behind_the_merge(std::move(name), std::move(make));
  return *this;
}

void LatencyRace::add_behind_the_merge(std::string name, MakeOperator make) {
  Engine engine = options_.engine;
  engine.make_operator = std::move(make);
  options_.others.emplace_back(tapeline_in_memory(engine)).name = std::move(name);
}

BenchReport LatencyRace::run(const BenchProgress& progress) const {
  return {options_, run_bench(options_, progress)};
}

}  // namespace tapeline::perf
