#pragma once

// The end of a path that runs as a graph.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <tapeline/core/names.hpp>
#include <tapeline/perf/contenders.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline::perf {

struct GraphTail {
  /// Adds any region and operator, and the sink; then runs the graph on the consumer's CPUs.
  void run(Graph& graph, Stream<Trade> trades, RunOptions options = {}) const;

  const Engine* engine;
  const NameTable* names;
  std::uint64_t Trade::* number;
  Arrivals* arrivals;
  Signals* signals;
  const TwoCores* cores;
};

/// Every symbol, under the number that symbol_of() gives it.
[[nodiscard]] const NameTable& symbol_names();
[[nodiscard]] std::string symbol_text(std::uint32_t symbol);

/// Puts the engine's region and operator behind a path that is polled.
template <class Path>
class WithGraph {
 public:
  WithGraph(Path& path, const Engine& engine) noexcept : path_(&path), engine_(&engine) {}

  bool try_push(std::uint32_t port, const Trade& trade) { return path_->try_push(port, trade); }
  void idle() {
    if constexpr (requires { path_->idle(); }) {
      path_->idle();
    }
  }
  void close() { path_->close(); }

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& cores) const {
    Graph graph;
    GraphTail{engine_, &symbol_names(), &Trade::seq, &arrivals, &signals, &cores}.run(
        graph, graph.source("tape", std::make_unique<Polled>(*path_)));
  }

 private:
  class Polled final : public Source<Trade> {
   public:
    explicit Polled(Path& path) noexcept : path_(&path) {}

    Step poll(std::chrono::nanoseconds /*now*/, Output<Trade>& output) override {
      path_->poll(
          [&output](Trade trade) {
            trade.instrument = symbol_of(trade.seq);  // Shared memory has numbers of its own.
            output.emit(trade);
          },
          output.room());
      return {.done = path_->done()};
    }

   private:
    Path* path_;
  };

  Path* path_;
  const Engine* engine_;
};

/// One round of a polled path, behind which the engine may have a graph.
template <class Path>
[[nodiscard]] Emitted run_engine(Path& path, const Engine& engine, const Schedule& schedule,
                                 const Rig& rig) {
  if (!engine.spread && !engine.make_operator) {
    return run_open_loop(path, schedule, rig);
  }
  WithGraph<Path> longer(path, engine);
  return run_open_loop(longer, schedule, rig);
}

}  // namespace tapeline::perf
