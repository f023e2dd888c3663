#include "engine/live/gauges.hpp"

#include <algorithm>
#include <array>

namespace tapeline::engine {
namespace {

constexpr std::array shown{
    "in",        "out",       "filtered",       "rejected", "dropped",
    "late",      "bad_time",  "forced",         "up",       "packets_a",
    "packets_b", "messages",  "duplicates",     "gaps",     "missing",
    "requests",  "recovered", "kernel_drops",   "held_ns",  "longest_held_ns",
    "queued",    "waited_on", "unacknowledged", "unsent",   "learned_hold_ns",
    "unrecorded"};

}  // namespace

Gauges::Gauges(Graph& graph, const std::map<std::string, std::string>& titles)
    : counters_(&graph.counters()) {
  const detail::GraphShape& shape = detail::blueprint_of(graph).shape();
  for (const detail::NodeShape& node : shape.nodes) {
    Node& own = nodes_.emplace_back(
        Node{node.name, titles.contains(node.name) ? titles.at(node.name) : node.name,
             node.kind == detail::NodeKind::source, node.kind == detail::NodeKind::merge});
    for (const std::size_t input : node.inputs) {
      const detail::NodeShape& writer = shape.nodes[shape.edges[input].from];
      if (writer.kind == detail::NodeKind::split || writer.kind == detail::NodeKind::copy ||
          shape.edges[input].error_port) {
        own.writers.clear();
        break;
      }
      own.writers.push_back(writer.name);
    }
  }
}

std::map<std::string, Gauges::Counts> Gauges::read_counts() const {
  std::map<std::string, Counts> all;
  for (const CounterRegistry::Reading& reading : counters_->read()) {
    all[reading.owner][reading.name] = static_cast<std::int64_t>(reading.value);
  }
  // The counts are read one after another, so a difference can be a little off.
  for (const Node& node : nodes_) {
    if (node.writers.empty() || !all.contains(node.name)) {
      continue;
    }
    Counts& own = all[node.name];
    std::int64_t sent = 0;
    for (std::size_t port = 0; port < node.writers.size(); ++port) {
      Counts& writer = all[node.writers[port]];
      sent += writer["out"];
      if (node.is_merge) {
        const std::string prefix = "port." + std::to_string(port);
        writer["queued"] =
            std::max<std::int64_t>(writer["out"] + writer["controls"] - own[prefix + ".in"], 0);
        writer["late"] = own[prefix + ".late"];
        if (const auto hold = own.find(prefix + ".learned_hold_ns");
            hold != own.end() && hold->second != 0) {
          writer["learned_hold_ns"] = hold->second;
        }
        writer["waited_on"] = static_cast<std::size_t>(own["waiting_on"]) == port + 1 ? 1 : 0;
      }
    }
    own["queued"] = std::max<std::int64_t>(
        sent - (node.is_merge ? own["out"] + own["rejected"] : own["in"]), 0);
  }
  return all;
}

std::vector<Sample> Gauges::read() const {
  std::map<std::string, Counts> all = read_counts();
  std::vector<Sample> samples;
  for (const Node& node : nodes_) {
    const Counts& own = all[node.name];
    // A merge of captures is its own source.
    const char* const kind = node.is_source && !own.contains("forced") ? "input" : "operator";
    const bool is_helper = node.title.find("[:") != std::string::npos;
    for (const char* const name : shown) {
      if (own.contains(name) &&
          (!is_helper || node.is_merge || own.contains("unsent") || own.contains("duplicates") ||
           node.title.find("[:drop") != std::string::npos)) {
        samples.push_back({kind, node.title, name, own.at(name)});
      }
    }
  }
  return samples;
}

}  // namespace tapeline::engine
