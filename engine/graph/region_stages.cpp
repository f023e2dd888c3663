// How a job's records enter a region.

#include <set>

#include <tapeline/core/operators/bars.hpp>
#include <tapeline/core/operators/heartbeat.hpp>

#include "engine/graph/graph_builder.hpp"
#include "engine/graph/operators.hpp"

namespace tapeline::engine {
namespace {

/// Of the bars that are made of this stage's trades within its region.
void find_intervals(const Wiring& wiring, std::size_t stage,
                    std::set<std::chrono::nanoseconds>& intervals) {
  for (const std::size_t reader : wiring.readers_of(stage, /*errors=*/false)) {
    if (wiring[reader].is(OperatorKind::bars) && wiring[reader].region) {
      intervals.insert(wiring[reader].spec->interval);
    } else if (Wiring::is_in_channel(wiring[reader])) {
      find_intervals(wiring, reader, intervals);
    }
  }
}

}  // namespace

template <class T>
RegionInput<T> GraphBuilder::region_input(std::size_t lane, const AnyStream& stream) {
  const Stage& stage = wiring_[lane];
  const RecordContext& context = context_of(lane);
  RegionInput<T> input{stream.as<T>(), {stage.style()}};
  if (const InputLink& link = *stage.links.front().input;
      stage.style() > DispatchStyle::round_robin) {
    input.dispatch = feeds::dispatch_by(
        stage.style(), compile<T>(context, link.written.at("expression"), link.expression,
                                  feeds::want_of(stage.style())));
  }
  // A channel sees only its own symbols, so marks tell it when an interval has ended for all.
  if constexpr (std::is_same_v<T, Trade>) {
    std::set<std::chrono::nanoseconds> intervals;
    find_intervals(wiring_, lane, intervals);
    for (const std::chrono::nanoseconds interval : intervals) {
      input.stream =
          graph_.add(plumbing_.helper_name(stage, "marks"),
                     std::make_unique<Heartbeat<Trade, TradeTime>>(
                         HeartbeatOptions{interval, std::nullopt}, TradeTime{context.trade_key}),
                     input.stream, {.part_of = stream.home});
    }
  }
  return input;
}

void GraphBuilder::add_split(std::size_t split) {
  const Stage& first = wiring_[split];
  std::vector<std::size_t> lanes;
  for (std::size_t index = split; index < wiring_.stages().size(); ++index) {
    if (wiring_[index].is_lane && wiring_[index].split == split) {
      lanes.push_back(index);
    }
  }
  const std::string name = plumbing_.helper_name(first, "split");
  if (first.content != Content::rejects) {
    names_.copiers.push_back(name);
  }
  with_type(first.content, [&]<class T>() {
    std::vector<RegionInput<T>> inputs;
    std::string home;
    for (const std::size_t lane : lanes) {
      const AnyStream stream = plumbing_.take_inputs(wiring_[lane], 0).front();
      inputs.push_back(region_input<T>(lane, stream));
      home = home.empty() ? stream.home : home;
    }
    plumbing_.set_home(split, home);
    const std::vector<Channels<T>> channels =
        graph_.dispatch(name, regions_[first.region.value()], std::move(inputs), {.part_of = home});
    for (std::size_t input = 0; input < lanes.size(); ++input) {
      for (std::size_t channel = 0; channel < channels[input].size(); ++channel) {
        const std::size_t reader =
            wiring_.readers_of(lanes[input], /*errors=*/false, channel).front();
        plumbing_.offer(
            lanes[input], /*errors=*/false, channel,
            AnyStream::of(channels[input][channel], plumbing_.name_of(wiring_[reader], channel)));
      }
    }
    const std::size_t owner = owner_of_rejections(lanes);
    names_.operators[owner].split = name;
    if (plumbing_.outside_readers(owner, /*errors=*/true) > 0) {
      names_.operators[owner].split_has_error_port = true;
      offer_errors<T>(owner, Plumbing::no_channel, channels.front().front(), home);
    }
  });
}

// A record that no channel took is rejected by one of the operators that it was meant for.
std::size_t GraphBuilder::owner_of_rejections(const std::vector<std::size_t>& lanes) const {
  for (const std::size_t lane : lanes) {
    for (const std::size_t reader : wiring_.readers_of(lane, /*errors=*/false)) {
      if (plumbing_.outside_readers(reader, /*errors=*/true) > 0) {
        return reader;
      }
    }
  }
  return wiring_.readers_of(lanes.front(), /*errors=*/false).front();
}

}  // namespace tapeline::engine
