#include "pinning/src/deadlock.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace tapeline::detail {
namespace {

/// For each node, a label that those connected to it share, whichever way the edges point.
std::vector<std::size_t> components_without(const GraphShape& shape, std::size_t left_out) {
  std::vector<std::size_t> parent(shape.nodes.size());
  std::iota(parent.begin(), parent.end(), std::size_t{0});
  const auto root = [&parent](std::size_t node) {
    while (parent[node] != node) {
      node = parent[node] = parent[parent[node]];
    }
    return node;
  };
  for (const EdgeShape& edge : shape.edges) {
    // Outside a region, a sink takes whatever comes, and so makes no input wait for another.
    const bool ends_freely = shape.nodes[edge.to].kind == NodeKind::sink && !edge.channel;
    if (edge.from != left_out && edge.to != left_out && !ends_freely) {
      parent[root(edge.from)] = root(edge.to);
    }
  }
  std::ranges::transform(parent, parent.begin(), root);
  return parent;
}

// Skips keep a rejoin of one stream from each channel moving; see RegionChannels.
bool has_a_channel_twice(const GraphShape& shape, const NodeShape& rejoin) {
  std::set<std::optional<ChannelId>> channels;
  return !std::ranges::all_of(rejoin.inputs, [&](std::size_t input) {
    return channels.insert(shape.edges[input].channel).second;
  });
}

bool may_wait_on_one_input(const GraphShape& shape, const NodeShape& node) {
  if (node.inputs.size() < 2 || node.kind == NodeKind::split) {
    return false;
  }
  if (node.kind == NodeKind::rejoin) {
    return has_a_channel_twice(shape, node);
  }
  return node.kind != NodeKind::sink || node.channel;
}

}  // namespace

std::vector<bool> edges_that_can_deadlock(const GraphShape& shape) {
  std::vector<bool> can(shape.edges.size());
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const NodeShape& node = shape.nodes[index];
    if (!may_wait_on_one_input(shape, node)) {
      continue;
    }
    const std::vector<std::size_t> component = components_without(shape, index);
    std::map<std::size_t, std::size_t> inputs_from;
    for (const std::size_t input : node.inputs) {
      ++inputs_from[component[shape.edges[input].from]];
    }
    for (const std::size_t input : node.inputs) {
      can[input] = inputs_from[component[shape.edges[input].from]] > 1;
    }
  }
  return can;
}

DeadlockWatch::DeadlockWatch(Blueprint& blueprint, std::size_t edge)
    : blueprint_(&blueprint),
      edge_(edge),
      found_(blueprint.shape().nodes.size()),
      is_found_(found_.size()) {}

bool DeadlockWatch::for_each_full_output(const NodeShape& node, const auto& take) {
  bool any = false;
  const auto look_at = [&](std::size_t output) {
    if (blueprint_->edge(output).holds_up_writer()) {
      any = true;
      take(output);
    }
  };
  std::ranges::for_each(node.outputs, look_at);
  if (node.error_port) {
    look_at(*node.error_port);
  }
  return any;
}

bool DeadlockWatch::operator()() {
  const std::size_t reader = blueprint_->shape().edges[edge_].to;
  if (for_each_full_output(blueprint_->shape().nodes[reader], [](std::size_t /*edge*/) {})) {
    return false;  // It waits for room, and not for input.
  }
  queue(reader);
  bool deadlocked = false;
  for (std::size_t next = 0; next < found_count_ && !deadlocked; ++next) {
    deadlocked = visit(found_[next]);
  }
  for (; found_count_ > 0; --found_count_) {
    is_found_[found_[found_count_ - 1]] = false;
  }
  return deadlocked;
}

bool DeadlockWatch::visit(std::size_t index) {
  const GraphShape& shape = blueprint_->shape();
  const NodeShape& node = shape.nodes[index];
  // It waits for its whole region to drain, which may be into this edge.
  if (node.kind == NodeKind::split && blueprint_->split(index).paused()) {
    return true;
  }
  bool by_this_edge = false;
  const bool is_held_up = for_each_full_output(node, [&](std::size_t output) {
    by_this_edge = by_this_edge || output == edge_;
    queue(shape.edges[output].to);
  });
  for (const std::size_t input : node.inputs) {
    if (!is_held_up && blueprint_->edge(input).starves_reader()) {
      queue(shape.edges[input].from);
    }
  }
  return by_this_edge;
}

void DeadlockWatch::queue(std::size_t node) {
  if (!is_found_[node]) {
    is_found_[node] = true;
    found_[found_count_++] = node;
  }
}

}  // namespace tapeline::detail
