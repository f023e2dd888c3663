#include <utility>

#include <tapeline/pinning/detail/blueprint.hpp>
#include <tapeline/pinning/errors.hpp>

#include "shape_rules.hpp"

namespace tapeline::detail {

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
  check_new_node(shape_, node, outputs.size());

  const std::size_t index = shape_.nodes.size();
  for (const std::size_t input : node.inputs) {
    shape_.edges[input].to = index;
    if (node.kind != NodeKind::rejoin) {
      node.channel = shape_.edges[input].channel;
    }
  }
  for (std::unique_ptr<AnyEdge>& output : outputs) {
    EdgeShape edge{.from = index, .channel = node.channel};
    if (node.kind == NodeKind::split) {
      edge.channel = ChannelId{.region = index, .number = node.outputs.size()};
    }
    node.outputs.push_back(shape_.edges.size());
    add_edge(std::move(output), edge);
  }
  names_.insert(node.name);
  shape_.nodes.push_back(std::move(node));
  runners_.push_back(std::move(runner));
}

void Blueprint::require_error_port(const AnyEdge* stream) const {
  require_unsealed();
  const EdgeShape& edge = shape_.edges[index_of(stream, "errors()")];
  const NodeShape& writer = shape_.nodes[edge.from];
  if (edge.error_port) {
    throw GraphError("the error port of '" + writer.name + "' has no error port of its own.");
  }
  if (writer.kind == NodeKind::split) {
    throw GraphError("'" + writer.name + "' rejects nothing, so it has no error port.");
  }
}

void Blueprint::add_error_port(const AnyEdge* stream, std::unique_ptr<AnyEdge> port) {
  // Rejections carry no ordinal, so the port of a node in a channel leads out of the region.
  add_edge(std::move(port),
           {.from = shape_.edges[edge_indices_.at(stream)].from, .error_port = true});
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
