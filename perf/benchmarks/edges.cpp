// What it costs to get a trade from one operator to the next.

#include <array>
#include <string>

#include "perf/benchmarks/timed_graph.hpp"
#include "perf/peers/flow_graph.hpp"

namespace tapeline::perf {
namespace {

double tapeline_chain(const TradeCycle& trades, std::size_t edges, std::size_t threads) {
  TimedGraph timed(trades);
  Stream<Trade> stream = timed.input();
  for (std::size_t stage = 1; stage < edges; ++stage) {
    stream = timed.graph.add("pass" + std::to_string(stage), std::make_unique<PassOn>(), stream);
  }
  return timed.run(stream, threads);
}

template <std::size_t batch>
double tbb_chain(const TradeCycle& trades, std::size_t edges, int threads) {
  using Message = std::array<Trade, batch>;
  Checksum checksum;
  const auto start = steady_now();
  run_flow_chain(
      threads, edges - 1, TradeCycle::count / batch,
      [&](std::size_t number) {
        Message message;
        std::copy_n(&trades[number * batch], batch, message.begin());
        return message;
      },
      [&](const Message& message) { checksum = std::ranges::for_each(message, checksum).fun; });
  const auto elapsed = steady_now() - start;
  verify(checksum == trades.expected());
  return static_cast<double>(elapsed.count()) / TradeCycle::count;
}

void fused_edges(benchmark::State& state) {
  const auto edges = static_cast<std::size_t>(state.range(0));
  TradeCycle trades;
  Race race(Race::Cores::one);
  race.add("tapeline", [&] { return tapeline_chain(trades, edges, 1); });
  race.add("TBB flow graph", [&] { return tbb_chain<1>(trades, edges, 1); });
  race.add("TBB flow graph by 64", [&] { return tbb_chain<64>(trades, edges, 1); });
  race.run(state, "fused edges: " + std::to_string(edges),
           {{{"TBB flow graph"}, no_target}, {{"TBB flow graph by 64"}, no_target}},
           [&] { trades.renew(); });
}

void ring_edge(benchmark::State& state) {
  TradeCycle trades;
  Race race(Race::Cores::two);
  race.add("tapeline", [&] { return tapeline_chain(trades, 1, 1); });
  race.add("a ring between cores", [&] { return tapeline_chain(trades, 1, 2); });
  race.run(state, "fused edge", {{{"a ring between cores"}, no_target}}, [&] { trades.renew(); });
}

BENCHMARK(fused_edges)->Arg(1)->Arg(8)->Iterations(2)->UseManualTime();
BENCHMARK(ring_edge)->Iterations(4)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
