#pragma once

// A random graph with random constraints, and a plain account of it that the planner never sees.

#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {

struct Described {
  std::string channel;  ///< Empty outside a region.
  std::set<std::string> colocate{};
  std::set<std::string> exlocate{};
  bool isolate = false;
  bool cold = false;
  std::optional<unsigned> cpu{};
};

class RandomJob {
 public:
  explicit RandomJob(std::uint64_t seed) : random_(seed), odds_(2 + below(30)) {
    const std::size_t packages = 1 + below(2);
    const std::size_t caches = 1 + below(4);
    const std::size_t cores = below(3) == 0 ? 16 : 1 + below(4);
    const std::size_t siblings = 1 + below(2);
    topology = "pack:" + std::to_string(packages) + " [numa] l3:" + std::to_string(caches) +
               " core:" + std::to_string(cores) + " pu:" + std::to_string(siblings);
    const std::size_t left_out = below(2) == 0 ? 0 : below(4);
    for (unsigned cpu = 0; cpu < packages * caches * cores * siblings; ++cpu) {
      if (cpu == 0 || below(4) >= left_out) {
        options.cpus.push_back(cpu);
      }
    }
    options.fusion = {static_cast<FusionScheme>(below(3)), static_cast<FusionType>(below(3)),
                      1 + below(12)};

    std::vector<Stream<Event>> streams;
    for (std::size_t count = 1 + below(4); count > 0; --count) {
      const auto [name, node_options] = describe();
      streams.push_back(graph.source(name, playing({}), node_options));
    }
    for (std::size_t count = below(6); count > 0; --count) {
      std::swap(streams[below(streams.size())], streams.back());
      extend(streams);
    }
    for (const Stream<Event> stream : streams) {
      const auto [name, node_options] = describe();
      graph.sink(name, discarding(), stream, node_options);
    }
  }

  Graph graph;
  std::string topology;
  RunOptions options;
  std::map<std::string, Described> operators;

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool now_and_then() { return below(odds_) == 0; }
  std::string new_name() { return "n" + std::to_string(names_++); }

  std::vector<std::string> tags(bool in_region) {
    std::vector<std::string> chosen;
    while (now_and_then()) {
      chosen.emplace_back(
          std::array{"p", "q", "r", "byChannel()", "byReplica()"}[below(in_region ? 5 : 3)]);
    }
    return chosen;
  }

  static std::set<std::string> expanded(const std::vector<std::string>& written,
                                        const std::string& name, const std::string& channel) {
    std::set<std::string> all;
    for (std::string tag : written) {
      all.insert(
          tag.append(tag == by_channel ? channel : "").append(tag == by_replica ? name : ""));
    }
    return all;
  }

  std::pair<std::string, NodeOptions> describe(const std::string& region = {},
                                               std::size_t width = 1) {
    const std::string name = new_name();
    NodeOptions node{.cold = below(6) == 0,
                     .heavy = below(3) == 0,
                     .colocate = tags(!region.empty()),
                     .exlocate = tags(!region.empty()),
                     .isolate = now_and_then()};
    if (!node.cold && now_and_then()) {
      node.cpu = options.cpus[below(options.cpus.size())];
    }
    for (std::size_t number = 0; number < width; ++number) {
      const std::string channel = region.empty() ? "" : numbered(region, number);
      operators[region.empty() ? name : numbered(name, number)] = {
          channel,
          expanded(node.colocate, name, channel),
          expanded(node.exlocate, name, channel),
          node.isolate,
          node.cold,
          node.cpu};
    }
    return {name, node};
  }

  void extend(std::vector<Stream<Event>>& streams) {
    const std::size_t choice = below(5);
    if (choice == 0) {
      const auto copies = graph.copy(new_name(), streams.back(), 2);
      streams.back() = copies[0];
      streams.push_back(copies[1]);
    } else if (choice == 1) {
      const auto [name, node_options] = describe();
      streams = {graph.merge<&Event::key>(name, {}, streams, node_options)};
    } else if (choice == 2) {
      const auto [name, node_options] = describe();
      streams.back() = graph.add(name, passing(), streams.back(), node_options);
    } else {
      const std::string region = new_name();
      auto channels =
          round_robin(graph, region, streams.back(), 1 + below(below(20) == 0 ? 70 : 5));
      for (std::size_t depth = 1 + below(3); depth > 0; --depth) {
        const auto [name, node_options] = describe(region, channels.size());
        channels = graph.add_each(
            name, [](std::size_t /*channel*/) { return passing(); }, channels, node_options);
      }
      streams.back() = graph.rejoin(new_name(), channels);
    }
  }

  std::mt19937_64 random_;
  std::size_t odds_;
  std::size_t names_ = 0;
};

}  // namespace tapeline::test
