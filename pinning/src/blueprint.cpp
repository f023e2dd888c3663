#include <utility>

#include <tapeline/pinning/detail/blueprint.hpp>
#include <tapeline/pinning/errors.hpp>

#include "pinning/src/shape_rules.hpp"

namespace tapeline::detail {
namespace {

void inherit_channel(const GraphShape& shape, NodeShape& node) {
  if (node.inputs.empty()) {
    return;
  }
  const EdgeShape& first = shape.edges[node.inputs.front()];
  node.channel = node.kind == NodeKind::rejoin ? std::nullopt : first.channel;
  node.route = first.route;
  for (const std::size_t input : node.inputs) {
    const Route& route = shape.edges[input].route;
    node.route.some_in_turn = node.route.some_in_turn || route.some_in_turn;
    node.route.keyed_input = node.route.keyed_input ? node.route.keyed_input : route.keyed_input;
  }
}

EdgeShape next_output(const GraphShape& shape, const NodeShape& node, std::size_t index) {
  if (node.kind != NodeKind::split) {
    return {.from = index, .channel = node.channel, .route = node.channel ? node.route : Route{}};
  }
  const std::size_t channels = shape.regions[node.split.region].max_width;
  const std::size_t input = node.outputs.size() / channels;
  const DispatchStyle style = node.split.styles[input];
  const bool in_turn = style == DispatchStyle::round_robin;
  const bool by_key = !in_turn && style != DispatchStyle::broadcast;
  return {.from = index,
          .channel = ChannelId{node.split.region, node.outputs.size() % channels},
          .route = {index, in_turn, by_key ? std::optional(input) : std::nullopt}};
}

}  // namespace

void Blueprint::add(NodeShape node, const std::vector<const AnyEdge*>& inputs,
                    std::unique_ptr<Runner> runner, std::vector<std::unique_ptr<AnyEdge>> outputs) {
  require_unsealed();
  if (names_.contains(node.name)) {
    throw GraphError("two nodes are named '" + node.name +
                     "'. Counters go by name, so each needs its own.");
  }
  for (const AnyEdge* input : inputs) {
    node.inputs.push_back(index_of(input, "'" + node.name + "'"));
  }
  inherit_channel(shape_, node);
  check_new_node(shape_, node, outputs.size());

  const std::size_t index = shape_.nodes.size();
  for (const std::size_t input : node.inputs) {
    shape_.edges[input].to = index;
  }
  for (std::unique_ptr<AnyEdge>& output : outputs) {
    const EdgeShape edge = next_output(shape_, node, index);
    node.outputs.push_back(shape_.edges.size());
    add_edge(std::move(output), edge);
  }
  names_.insert(node.name);
  shape_.nodes.push_back(std::move(node));
  runners_.push_back(std::move(runner));
}

std::size_t Blueprint::add_region(RegionShape region) {
  require_unsealed();
  check_new_region(shape_, region);
  shape_.regions.push_back(std::move(region));
  return shape_.regions.size() - 1;
}

std::string Blueprint::channel_label(const AnyEdge* stream, const std::string& user) const {
  const auto& channel = shape_.edges[index_of(stream, "'" + user + "'")].channel;
  if (!channel) {
    throw GraphError("'" + user + "' is to have a copy in each channel, and was given a stream " +
                     "that is in no region. Dispatch the stream first.");
  }
  const std::vector<std::string>& names = shape_.regions[channel->region].names;
  return names.empty() ? std::to_string(channel->number) : names[channel->number];
}

void Blueprint::set_width(std::size_t split, std::size_t width) noexcept {
  shape_.nodes[split].split.width = width;
  shape_.regions[shape_.nodes[split].split.region].width = width;
}

AnyEdge* Blueprint::add_error_port(const AnyEdge* stream, std::unique_ptr<AnyEdge> port) {
  require_unsealed();
  const EdgeShape edge = shape_.edges[index_of(stream, "errors()")];
  NodeShape& writer = shape_.nodes[edge.from];
  if (edge.error_port) {
    throw GraphError("the error port of '" + writer.name + "' has no error port of its own.");
  }
  if (writer.kind == NodeKind::copy) {
    throw GraphError("'" + writer.name + "' rejects nothing, so it has no error port.");
  }
  AnyEdge*& errors = edges_[writer.outputs.front()]->errors;
  if (errors == nullptr) {
    errors = port.get();
    writer.error_port = shape_.edges.size();
    add_edge(std::move(port), {.from = edge.from,
                               .channel = writer.channel,
                               .error_port = true,
                               .route = writer.channel ? writer.route : Route{}});
  }
  return errors;
}

void Blueprint::require_complete() const {
  require_unsealed();
  check_complete(shape_);
}

void Blueprint::seal() {
  require_complete();
  sealed_ = true;
}

std::pmr::memory_resource* Blueprint::adopt(std::unique_ptr<std::pmr::memory_resource> memory) {
  return memory_.emplace_back(std::move(memory)).get();
}

void Blueprint::require_unsealed() const {
  if (sealed_) {
    throw GraphError("the graph has already run. Build a new one to run again.");
  }
}

std::size_t Blueprint::index_of(const AnyEdge* stream, const std::string& user) const {
  const auto found = edge_indices_.find(stream);
  if (found == edge_indices_.end()) {
    throw GraphError(user + " was given a stream that is empty or belongs to another graph.");
  }
  return found->second;
}

void Blueprint::add_edge(std::unique_ptr<AnyEdge> edge, EdgeShape edge_shape) {
  edge_indices_[edge.get()] = edges_.size();
  edges_.push_back(std::move(edge));
  shape_.edges.push_back(edge_shape);
}

}  // namespace tapeline::detail
