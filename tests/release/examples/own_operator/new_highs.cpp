// Merges two venues and prints each trade that sets a new high for its symbol. The operator keeps
// state by symbol in a parallel region, so the output is the same at every width.
//
// Usage: new_highs [WIDTH]

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tapeline/core/batcher.hpp>
#include <tapeline/pinning/graph.hpp>

namespace {

using namespace std::chrono_literals;

struct Tick {
  std::int64_t time;
  std::int64_t price;
  std::int64_t symbol;
};

/// Stands in for a feed handler.
class Venue final : public tapeline::Source<Tick> {
 public:
  explicit Venue(std::int64_t first_time) : time_(first_time) {}

  tapeline::Step poll(std::chrono::nanoseconds /*now*/, tapeline::Output<Tick>& output) override {
    for (; time_ < closing_time && output.room() > 0; time_ += 2) {
      output.emit({.time = time_, .price = time_ * time_ % 10'007, .symbol = time_ % 11});
    }
    return {.done = time_ >= closing_time};
  }

 private:
  static constexpr std::int64_t closing_time = 100'000;

  std::int64_t time_;
};

class NewHighs final : public tapeline::Operator<Tick, Tick> {
 public:
  std::size_t push(std::size_t /*input*/, std::span<const tapeline::Item<Tick>> batch,
                   tapeline::Output<Tick>& output) override {
    batch = batch.first(std::min(batch.size(), output.room()));
    for (const tapeline::Item<Tick>& item : batch) {
      const auto [high, is_first] = highs_.try_emplace(item.value.symbol, item.value);
      if (is_first || item.value.price > high->second.price) {
        high->second = item.value;
        output.emit(item);
      } else {
        output.filter(item.value);
      }
    }
    return batch.size();
  }

  // The graph then refuses round robin, and Graph::resize() moves each symbol's high.
  [[nodiscard]] bool is_keyed() const noexcept override { return true; }
  void hand_over(tapeline::Successors<Tick>& successors) override {
    for (const auto& [symbol, high] : std::exchange(highs_, {})) {
      dynamic_cast<NewHighs&>(successors.owner_of(high)).highs_[symbol] = high;
    }
  }

 private:
  std::unordered_map<std::int64_t, Tick> highs_;
};

class Printer final : public tapeline::SpanSink<Tick> {
 public:
  Printer() : SpanSink({.records = 1000, .age = 10ms}) {}

  tapeline::Sent send_span(std::span<const Tick> ticks) override {
    for (const Tick& tick : ticks) {
      std::cout << tick.time << ',' << tick.symbol << ',' << tick.price << '\n';
    }
    if (!std::cout.flush()) {
      throw std::runtime_error("cannot write to standard output");
    }
    return tapeline::Sent::done;
  }
};

void run(std::size_t width) {
  tapeline::Graph graph;
  const std::vector venues{graph.source("nyse", std::make_unique<Venue>(0)),
                           graph.source("psx", std::make_unique<Venue>(1))};
  const auto tape = graph.merge<&Tick::time>("tape", {}, venues);
  const auto by_symbol = graph.dispatch("split", graph.region("by_symbol", {.width = width}), tape,
                                        tapeline::Dispatch<Tick>::hash(&Tick::symbol));
  const auto highs = graph.add_each(
      "highs", [](std::size_t /*channel*/) { return std::make_unique<NewHighs>(); }, by_symbol);
  graph.sink("out", std::make_unique<Printer>(), graph.rejoin("rejoin", highs), {.cold = true});

  std::cerr << graph.plan().drawing;
  const tapeline::Ledger ledger = graph.run().ledger;
  std::cerr << ledger.out << " new highs in " << ledger.in << " trades\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? std::stoul(argv[1]) : 4);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "new_highs: " << error.what() << '\n';
    return 1;
  }
}
