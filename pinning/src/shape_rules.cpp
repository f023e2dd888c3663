#include "shape_rules.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

#include <tapeline/pinning/errors.hpp>

namespace tapeline::detail {
namespace {

std::string quoted(const NodeShape& node) { return "'" + node.name + "'"; }

std::string describe(const GraphShape& shape, const EdgeShape& edge) {
  const NodeShape& writer = shape.nodes[edge.from];
  if (edge.error_port) {
    return "the error port of " + quoted(writer);
  }
  if (writer.kind == NodeKind::split) {
    return "channel " + std::to_string(edge.channel->number) + " of " + quoted(writer);
  }
  return "the output of " + quoted(writer);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_name_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_valid_name(std::string_view name) {
  if (const auto bracket = name.find('[');
      bracket != std::string_view::npos && name.ends_with(']')) {
    const auto number = name.substr(bracket + 1, name.size() - bracket - 2);
    if (number.empty() || !std::ranges::all_of(number, is_digit)) {
      return false;
    }
    name = name.substr(0, bracket);
  }
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_name_character);
}

void check_options(const NodeShape& node) {
  if (node.options.cold && node.options.cpu) {
    throw GraphError(quoted(node) + " is cold and also names a CPU. A cold node is never pinned; " +
                     "choose one of the two.");
  }
  if (node.options.capacity == 0U) {
    throw GraphError(quoted(node) + " has a capacity of 0. An edge needs at least 1 slot.");
  }
  if (node.options.capacity && node.kind == NodeKind::source) {
    throw GraphError(quoted(node) + " is a source, so no edge leads into it. Give the capacity " +
                     "to the node that reads it.");
  }
}

void check_inputs_are_free(const GraphShape& shape, const NodeShape& node) {
  if (node.inputs.empty() && node.kind != NodeKind::source) {
    throw GraphError(quoted(node) + " has no inputs. Give it at least one stream.");
  }
  std::set<std::size_t> seen;
  for (const std::size_t input : node.inputs) {
    const EdgeShape& edge = shape.edges[input];
    if (!seen.insert(input).second || edge.to != EdgeShape::unconsumed) {
      const NodeShape& first = edge.to == EdgeShape::unconsumed ? node : shape.nodes[edge.to];
      throw GraphError(describe(shape, edge) + " is consumed twice, by " + quoted(first) +
                       " and by " + quoted(node) + ". A stream has one consumer.");
    }
  }
}

// Each channel has one stream that is not yet consumed, so no two inputs are the same channel.
void check_rejoin(const GraphShape& shape, const NodeShape& node) {
  const auto& first = shape.edges[node.inputs.front()].channel;
  for (const std::size_t input : node.inputs) {
    const EdgeShape& edge = shape.edges[input];
    if (!edge.channel) {
      throw GraphError(quoted(node) + " rejoins " + describe(shape, edge) +
                       ", which is not a channel of a split. Use a merge for such streams.");
    }
    if (edge.channel->region != first->region) {
      throw GraphError(quoted(node) + " rejoins channels of both " +
                       quoted(shape.nodes[first->region]) + " and " +
                       quoted(shape.nodes[edge.channel->region]) + ". Rejoin each split apart.");
    }
  }
  const NodeShape& split = shape.nodes[first->region];
  if (node.inputs.size() != split.outputs.size()) {
    throw GraphError(quoted(node) + " rejoins " + std::to_string(node.inputs.size()) + " of the " +
                     std::to_string(split.outputs.size()) + " channels of " + quoted(split) +
                     ". It needs all of them to restore the order.");
  }
}

void check_use_of_channels(const GraphShape& shape, const NodeShape& node) {
  for (const std::size_t input : node.inputs) {
    const auto& channel = shape.edges[input].channel;
    if (!channel) {
      continue;
    }
    const std::string inside = " inside the region of " + quoted(shape.nodes[channel->region]);
    if (node.kind == NodeKind::split) {
      throw GraphError(quoted(node) + " is a split" + inside +
                       ". Regions do not nest; rejoin the channels first.");
    }
    if (node.kind == NodeKind::merge) {
      throw GraphError(quoted(node) + " is a merge" + inside + ". Rejoin the channels first.");
    }
    if (node.inputs.size() > 1) {
      throw GraphError(quoted(node) + " has several inputs" + inside +
                       ". Only a rejoin can combine channels.");
    }
  }
}

}  // namespace

void check_new_node(const GraphShape& shape, const NodeShape& node, std::size_t outputs) {
  if (!is_valid_name(node.name)) {
    throw GraphError(quoted(node) + " is not a valid name for a node. Use letters, digits and " +
                     "underscores, not starting with a digit.");
  }
  check_options(node);
  check_inputs_are_free(shape, node);
  if (node.kind == NodeKind::split && outputs == 0) {
    throw GraphError(quoted(node) + " has a width of 0. A region needs at least 1 channel.");
  }
  if (node.kind == NodeKind::rejoin) {
    check_rejoin(shape, node);
  } else {
    check_use_of_channels(shape, node);
  }
}

void check_complete(const GraphShape& shape) {
  if (shape.nodes.empty()) {
    throw GraphError("the graph has no nodes. Add at least a source and a sink.");
  }
  for (const EdgeShape& edge : shape.edges) {
    if (edge.to == EdgeShape::unconsumed) {
      throw GraphError("nothing consumes " + describe(shape, edge) +
                       ", so it would fill up and stall the run. Give it to a sink.");
    }
  }
}

}  // namespace tapeline::detail
