// Runs a user's own sources and sink in a graph: even and odd times in, 0 to 9 out.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <span>
#include <vector>

#include <tapeline/core/operator.hpp>
#include <tapeline/pinning/graph.hpp>

namespace {

struct Tick {
  std::int64_t time;
};

class EveryOther : public tapeline::Source<Tick> {
 public:
  explicit EveryOther(std::int64_t first) : next_(first) {}

  tapeline::Step poll(std::chrono::nanoseconds /*now*/, tapeline::Output<Tick>& output) override {
    tapeline::Step step;
    for (; next_ < 10 && output.room() > 0; next_ += 2) {
      output.emit(Tick{next_});
      ++step.work;
    }
    step.done = next_ >= 10;
    return step;
  }

 private:
  std::int64_t next_;
};

class Print : public tapeline::Sink<Tick> {
 public:
  std::size_t push(std::span<const tapeline::Item<Tick>> batch) override {
    for (const auto& item : batch) {
      std::cout << item.value.time << '\n';
    }
    return batch.size();
  }
};

}  // namespace

int main() try {
  tapeline::Graph graph;
  const std::vector feeds{graph.source("even", std::make_unique<EveryOther>(0)),
                          graph.source("odd", std::make_unique<EveryOther>(1))};
  graph.sink("print", std::make_unique<Print>(), graph.merge<&Tick::time>("tape", {}, feeds));
  graph.run();
  return graph.counters().value("print", "in") == 10 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
