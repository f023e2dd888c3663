#pragma once

// Your own queues and operators on the rig of `tapeline bench`.

#include <concepts>
#include <string>
#include <utility>

#include <tapeline/perf/bench_report.hpp>
#include <tapeline/perf/detail/heap_path.hpp>

namespace tapeline::perf {

/// One thread pushes and another pops. Neither call waits: each returns false if it cannot go on.
template <class Queue>
concept SpscQueue = std::default_initializable<Queue> && requires(Queue queue, Trade trade) {
  { queue.push(std::as_const(trade)) } -> std::same_as<bool>;
  { queue.pop(trade) } -> std::same_as<bool>;
};

/// Contenders take turns with Tapeline, a bare cache line, Boost and TBB on the same schedules.
/// Each must pass every trade on once and in order, with its `seq` unchanged.
class LatencyRace {
 public:
  /// Throws std::invalid_argument unless the path is `memory`.
  explicit LatencyRace(BenchOptions options = {});

  /// Each port gets a new queue in each round, and a heap merges them, as it does Boost's and
  /// TBB's. With one port, the queue is timed almost alone.
  template <SpscQueue Queue>
  LatencyRace& add_queue(std::string name) {
    Contender& contender = options_.others.emplace_back();
    contender.name = std::move(name);
    contender.run = [hold = options_.engine.hold](const Schedule& schedule, const Rig& rig) {
      return through_a_heap<Queue>(hold, schedule, rig);
    };
    return *this;
  }

  /// Each round gets a new operator, which runs in a graph behind Tapeline's merge. The first call
  /// also adds an operator that does nothing, to show what the graph itself costs.
  LatencyRace& add_operator(std::string name, MakeOperator make);

  /// It spins on two cores until it returns. It throws what run_bench() and the contenders throw;
  /// if a trade is lost, repeated or out of order, that is a std::runtime_error with their name.
  [[nodiscard]] BenchReport run(const BenchProgress& progress = {}) const;

 private:
  void add_behind_the_merge(std::string name, MakeOperator make);

  BenchOptions options_;
  bool has_operators_ = false;
};

}  // namespace tapeline::perf
