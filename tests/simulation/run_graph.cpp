#include <memory>
#include <string>

#include <tapeline/pinning/detail/assembly.hpp>
#include <tapeline/pinning/graph.hpp>

#include "simulation/nodes.hpp"

namespace tapeline::simulation {
namespace {

Stream<Record> add_merge(Graph& graph, const Scenario& scenario,
                         const std::vector<Stream<Record>>& feeds) {
  const MergeOptions& options = scenario.options;
  if (scenario.text_keys) {
    return graph.merge<&Record::text>("merge", options, feeds);
  }
  if (scenario.grouped && scenario.timed) {
    return graph.grouped_merge<&Record::key, &Record::group, &Record::received>("merge", options,
                                                                                feeds);
  }
  if (scenario.grouped) {
    return graph.grouped_merge<&Record::key, &Record::group>("merge", options, feeds);
  }
  return scenario.timed ? graph.merge<&Record::key, &Record::received>("merge", options, feeds)
                        : graph.merge<&Record::key>("merge", options, feeds);
}

void build(Graph& graph, World& world) {
  const Scenario& scenario = *world.scenario;
  std::vector<Stream<Record>> feeds;
  feeds.reserve(scenario.feeds.size());
  for (std::uint32_t port = 0; port < scenario.feeds.size(); ++port) {
    feeds.push_back(
        graph.source("feed" + std::to_string(port), std::make_unique<FeedSource>(world, port)));
  }
  const Stream<Record> merged = add_merge(graph, scenario, feeds);
  Stream<Record> tape = graph.add("merge_probe", std::make_unique<MergeProbe>(world), merged);
  graph.sink("merge_rejects", std::make_unique<RejectSink>(world), graph.errors(merged));
  if (scenario.width != 0) {
    auto channels = graph.dispatch("split", graph.region("region", {scenario.width}), tape,
                                   Dispatch<Record>::round_robin());
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
      channels[channel] = graph.add("keep[" + std::to_string(channel) + "]",
                                    std::make_unique<ChannelFilter>(world), channels[channel]);
    }
    tape = graph.rejoin("rejoin", channels);
  }
  graph.sink("out", std::make_unique<TapeSink>(world), tape);
}

detail::Fusion fuse_at_random(const detail::GraphShape& shape, Random& random) {
  const auto elements = random.pick<std::size_t>({1, 2, 4, 100});
  std::vector<std::size_t> labels;
  labels.reserve(shape.nodes.size());
  for (const auto& node : shape.nodes) {
    labels.push_back(node.name.starts_with("merge") ? 0 : random.below(elements));
  }
  return detail::fuse_by_label(shape, labels);
}

nanoseconds last_arrival(const Scenario& scenario) {
  nanoseconds last{};
  for (const Feed& feed : scenario.feeds) {
    last = std::max(last, feed.closes_at);
    for (const Record& item : feed.items) {
      last = std::max(last, nanoseconds(item.received));
    }
  }
  return last;
}

}  // namespace

History run_graph(const Scenario& scenario, Random& random) {
  World world{.scenario = &scenario, .random = &random};
  Graph graph;
  build(graph, world);
  detail::Blueprint& blueprint = detail::blueprint_of(graph);
  detail::Assembly assembly(blueprint, {fuse_at_random(blueprint.shape(), random)},
                            {scenario.edge_capacity, scenario.edge_capacity});
  const auto elements = assembly.elements();

  for (const nanoseconds end = last_arrival(scenario); world.now <= end;) {
    for (std::size_t steps = random.below(2 * elements.size() + 1); steps != 0; --steps) {
      elements[random.below(elements.size())].step(world.now);
    }
    // Now and then the whole process is paused for many holds.
    world.now += nanoseconds(random.up_to(scenario.tick.count()) * (random.one_in(100) ? 50 : 1));
  }

  // The clock now stands still, so finishing cannot depend on a hold.
  world.calm = true;
  for (std::size_t idle_rounds = 0; idle_rounds < 3 && !assembly.done(); ++idle_rounds) {
    for (detail::Element& element : elements) {
      idle_rounds = element.step(world.now).work == 0 ? idle_rounds : 0;
    }
  }

  world.history.finished = assembly.done();
  world.history.ledger = assembly.ledger();
  for (const auto& reading : graph.counters().read()) {
    if (reading.owner == "merge") {
      world.history.counters[reading.name] = reading.value;
    }
  }
  return world.history;
}

}  // namespace tapeline::simulation
