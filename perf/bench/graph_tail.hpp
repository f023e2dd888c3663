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
  /// Adds the region, if there is one, and the sink; then runs the graph on the consumer's CPUs.
  void run(Graph& graph, Stream<Trade> trades, RunOptions options = {}) const;

  const std::optional<Spread>* spread;
  const NameTable* names;
  std::uint64_t Trade::* number;
  Arrivals* arrivals;
  Signals* signals;
  const TwoCores* cores;
};

/// Every symbol, under the number that symbol_of() gives it.
[[nodiscard]] const NameTable& symbol_names();
[[nodiscard]] std::string symbol_text(std::uint32_t symbol);

/// Puts a region behind a path that is polled.
template <class Path>
class WithRegion {
 public:
  WithRegion(Path& path, const Spread& spread) : path_(&path), spread_(spread) {}

  bool try_push(std::uint32_t port, const Trade& trade) { return path_->try_push(port, trade); }
  void idle() {
    if constexpr (requires { path_->idle(); }) {
      path_->idle();
    }
  }
  void close() { path_->close(); }

  void receive(Arrivals& arrivals, Signals& signals, const TwoCores& cores) const {
    Graph graph;
    GraphTail{&spread_, &symbol_names(), &Trade::seq, &arrivals, &signals, &cores}.run(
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
  std::optional<Spread> spread_;
};

/// One round of a polled path, behind which the engine may have a region.
template <class Path>
[[nodiscard]] Emitted run_engine(Path& path, const Engine& engine, const Schedule& schedule,
                                 const Rig& rig) {
  if (!engine.spread) {
    return run_open_loop(path, schedule, rig);
  }
  WithRegion<Path> spread(path, *engine.spread);
  return run_open_loop(spread, schedule, rig);
}

}  // namespace tapeline::perf
