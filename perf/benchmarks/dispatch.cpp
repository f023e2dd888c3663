// A region of four channels that pass trades on, from dispatch to rejoin, all on one core.

#include <string>
#include <tuple>

#include "engine/graph/operators.hpp"
#include "perf/benchmarks/timed_graph.hpp"
#include "perf/peers/flow_graph.hpp"

namespace tapeline::perf {
namespace {

constexpr std::size_t width = TradeCycle::venues.size();

double without_region(const TradeCycle& trades) {
  TimedGraph timed(trades);
  return timed.run(timed.graph.add("pass", std::make_unique<PassOn>(), timed.input()), 1);
}

// Routes are expressions, as in a job file.
double through_region(const TradeCycle& trades, DispatchStyle style, std::string_view route) {
  TimedGraph timed(trades);
  Graph& graph = timed.graph;
  const Region region =
      style == DispatchStyle::name
          ? graph.extension_point("region", {TradeCycle::venues.begin(), TradeCycle::venues.end()})
          : graph.region("region", {width});
  const Dispatch<Trade> dispatch =
      route.empty()
          ? Dispatch<Trade>{style}
          : feeds::dispatch_by(
                style, feeds::trade_expression(route, feeds::want_of(style), trades.names(), {}));
  const Channels<Trade> channels = graph.add_each(
      "pass", [](std::size_t /*channel*/) { return std::make_unique<PassOn>(); },
      graph.dispatch("split", region, timed.input(), dispatch));
  return timed.run(graph.rejoin("rejoin", channels), 1,
                   style == DispatchStyle::broadcast ? width : 1);
}

double through_tbb(const TradeCycle& trades) {
  Checksum checksum;
  const auto start = steady_now();
  run_flow_region(
      width, TradeCycle::count, [&](std::size_t index) { return trades[index]; },
      [&](const Trade& trade) { checksum(trade); });
  const auto elapsed = steady_now() - start;
  verify(checksum == trades.expected());
  return static_cast<double>(elapsed.count()) / TradeCycle::count;
}

void dispatch(benchmark::State& state) {
  using enum DispatchStyle;
  TradeCycle trades;
  Race race(Race::Cores::one);
  race.add("tapeline", [&] { return without_region(trades); });
  race.add("TBB sequencer", [&] { return through_tbb(trades); });
  std::vector<Target> targets{{{"TBB sequencer"}, no_target}};
  for (const auto& entry :
       {std::tuple("round_robin", round_robin, ""), std::tuple("hash of symbol", hash, "symbol"),
        std::tuple("numeric on seq", numeric, "seq"), std::tuple("name of venue", name, "venue"),
        std::tuple("broadcast", broadcast, "")}) {
    race.add(std::get<0>(entry), [&trades, entry] {
      return through_region(trades, std::get<1>(entry), std::get<2>(entry));
    });
    targets.push_back({{"TBB sequencer"}, no_target, std::get<0>(entry)});
  }
  race.run(state, "dispatch", targets, [&] { trades.renew(); });
}

BENCHMARK(dispatch)->Iterations(2)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
