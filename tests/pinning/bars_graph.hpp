#pragma once

// Bars by symbol, with or without a region, for the tests of resizing.

#include <chrono>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <tapeline/core/operators/bars.hpp>
#include <tapeline/core/operators/heartbeat.hpp>
#include <tapeline/core/operators/sort_between_marks.hpp>
#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"

namespace tapeline::test {

inline constexpr std::chrono::nanoseconds bar_length{100};

/// On two venues, with one in twenty late, and about as many the twin of the one before or the
/// cancel of a recent one.
inline std::vector<Trade> random_trades(std::uint64_t seed, std::size_t count, NameTable& names) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t bound) {
    return static_cast<std::int64_t>(random() % bound);
  };
  std::vector<Trade> trades(count);
  std::int64_t time = 0;
  for (Trade& trade : trades) {
    time += below(6);
    trade = {.ts_event = below(20) == 0 ? time - below(200) : time,
             .price = below(1000),
             .size = below(9)};
    const std::string symbol = "S" + std::to_string(below(13));
    trade.instrument = names.add_instrument(below(2) == 0 ? "XNYS" : "XPSX", symbol, 0).value();
    if (&trade == trades.data() || below(8) > 0) {
      continue;
    }
    trade = *(&trade - 1);
    if (&trade - trades.data() > 8 && below(2) == 0) {
      trade = *(&trade - 1 - below(8));
      trade.ts_event = time;
      trade.set_kind(TradeKind::cancel);
    }
  }
  return trades;
}

inline std::shared_ptr<const Busts> busts_of(const std::vector<Trade>& trades,
                                             const NameTable& names) {
  auto busts = std::make_shared<Busts>(names);
  for (const auto pass : {&Busts::note, &Busts::follow}) {
    for (const Trade& trade : trades) {
      std::invoke(pass, *busts, trade);
    }
  }
  busts->settle();
  return busts;
}

struct BarsGraph {
  /// A width of 0 means no region. Otherwise it is named "by_symbol", and can widen to 8.
  BarsGraph(std::unique_ptr<Source<Trade>> source, const NameTable& names, std::size_t width,
            const BarOptions& options = {}) {
    const auto make_bars = [&names, &options](std::size_t /*channel*/) {
      return std::make_unique<Bars>(bar_length, names, TradeTime{}, options);
    };
    Stream<Trade> trades = graph.source("in", std::move(source));
    if (width == 0) {
      const Stream<Bar> made = graph.add("bars", make_bars(0), trades);
      add_sinks(made, graph.errors<Trade>(made));
      return;
    }
    trades = graph.add("beat",
                       std::make_unique<Heartbeat<Trade, TradeTime>>(
                           HeartbeatOptions{bar_length, std::nullopt}, TradeTime{}),
                       trades);
    const auto by_symbol = Dispatch<Trade>::hash(
        [&names](const Trade& trade) { return names.instrument(trade.instrument).symbol; });
    const Channels<Bar> made = graph.add_each(
        "bars", make_bars,
        graph.dispatch("split", graph.region("by_symbol", {width, 8}), trades, by_symbol));
    Channels<Rejected<Trade>> errors;
    for (const Stream<Bar> channel : made) {
      errors.push_back(graph.errors<Trade>(channel));
    }
    add_sinks(graph.add("sort", std::make_unique<SortBetweenMarks<Bar, BarPlace>>(),
                        graph.rejoin("rejoin", made)),
              graph.rejoin("errors", errors));
  }

  void add_sinks(Stream<Bar> made, Stream<Rejected<Trade>> errors) {
    graph.sink("out", calling<Bar>([this](const Bar& bar) { bars.push_back(bar); }), made);
    graph.sink("rejects", calling<Rejected<Trade>>([this](const Rejected<Trade>& one) {
                 rejected.push_back(one.value);
               }),
               errors);
  }

  Graph graph;
  std::vector<Bar> bars;
  std::vector<Trade> rejected;
};

}  // namespace tapeline::test
