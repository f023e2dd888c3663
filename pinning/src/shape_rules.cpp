#include "pinning/src/shape_rules.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

#include <tapeline/pinning/errors.hpp>
#include <tapeline/pinning/region.hpp>

namespace tapeline::detail {
namespace {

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
    if (bracket + 2 == name.size()) {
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
  for (const std::string_view tag : {by_channel, by_replica}) {
    if (!node.channel && std::ranges::count(node.options.colocate, tag) +
                                 std::ranges::count(node.options.exlocate, tag) >
                             0) {
      throw GraphError(quoted(node) + " has the tag " + std::string(tag) +
                       " and is in no region. Use a tag of your own.");
    }
  }
  for (const auto* const tags : {&node.options.colocate, &node.options.exlocate}) {
    for (const std::string& tag : *tags) {
      if (tag.ends_with("()") && tag != by_channel && tag != by_replica) {
        throw GraphError(quoted(node) + " has the tag " + tag +
                         ". Write byChannel() or byReplica(), or a tag without brackets.");
      }
    }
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

void check_rejoin(const GraphShape& shape, const NodeShape& node) {
  const NodeShape& split = shape.nodes[node.route.split];
  std::set<std::size_t> channels;
  for (const std::size_t input : node.inputs) {
    const EdgeShape& edge = shape.edges[input];
    if (!edge.channel) {
      throw GraphError(quoted(node) + " rejoins " + describe(shape, edge) +
                       ", which is not a channel of a split. Use a merge for such streams.");
    }
    if (edge.route.split != node.route.split) {
      throw GraphError(quoted(node) + " rejoins channels of both " + quoted(split) + " and " +
                       quoted(shape.nodes[edge.route.split]) + ". Rejoin each split apart.");
    }
    channels.insert(edge.channel->number);
  }
  // The channels of an extension point do different work, so each may go its own way.
  const RegionShape& region = shape.regions[split.split.region];
  if (region.names.empty() && channels.size() != region.max_width) {
    throw GraphError(quoted(node) + " rejoins " + std::to_string(channels.size()) + " of the " +
                     std::to_string(region.max_width) + " channels of " + quoted(split) +
                     ". It needs all of them to restore the order.");
  }
}

void check_use_of_channels(const GraphShape& shape, const NodeShape& node) {
  for (const std::size_t input : node.inputs) {
    const EdgeShape& edge = shape.edges[input];
    if (!edge.channel) {
      continue;
    }
    const std::string inside = " inside the region of " + quoted(shape.nodes[edge.route.split]);
    if (node.kind == NodeKind::split) {
      throw GraphError(quoted(node) + " is a split" + inside +
                       ". Regions do not nest; rejoin the channels first.");
    }
    if (node.kind == NodeKind::merge) {
      throw GraphError(quoted(node) + " is a merge" + inside + ". Rejoin the channels first.");
    }
    if (std::ranges::any_of(node.inputs, [&](std::size_t other) {
          return shape.edges[other].channel != edge.channel ||
                 shape.edges[other].route.split != edge.route.split;
        })) {
      throw GraphError(
          quoted(node) + " has an input" + inside +
          " and one that is not from that channel of that split. Only a rejoin can " +
          "combine channels, and streams that meet in one must be dispatched together.");
    }
    if (node.keyed && edge.route.some_in_turn) {
      throw GraphError(quoted(node) + " keeps state by key" + inside +
                       ", whose round_robin would split its keys. Dispatch by hash of the key.");
    }
  }
}

void check_split(const GraphShape& shape, const NodeShape& node) {
  const RegionShape& region = shape.regions[node.split.region];
  for (const DispatchStyle style : node.split.styles) {
    if (style == DispatchStyle::name && region.names.empty()) {
      throw GraphError(quoted(node) + " dispatches by name, and the channels of '" + region.name +
                       "' have none. Give it names in place of a width, or dispatch by hash.");
    }
    if (style != DispatchStyle::name && style != DispatchStyle::broadcast &&
        !region.names.empty()) {
      throw GraphError(quoted(node) + " dispatches by number, and '" + region.name +
                       "' is an extension point. Dispatch by name, or broadcast.");
    }
  }
}

void check_name(const std::string& name, std::string_view of_what) {
  if (!is_valid_name(name)) {
    throw GraphError("'" + name + "' is not a valid name for a " + std::string(of_what) +
                     ". Use letters, digits and underscores, not starting with a digit.");
  }
}

}  // namespace

void check_new_node(const GraphShape& shape, const NodeShape& node, std::size_t outputs) {
  check_name(node.name, "node");
  check_options(node);
  check_inputs_are_free(shape, node);
  if (node.kind == NodeKind::copy && outputs == 0) {
    throw GraphError(quoted(node) + " makes 0 copies. Make at least 1.");
  }
  if (node.kind == NodeKind::split) {
    check_split(shape, node);
  }
  if (node.kind == NodeKind::rejoin) {
    check_rejoin(shape, node);
  } else {
    check_use_of_channels(shape, node);
  }
}

void check_new_region(const GraphShape& shape, const RegionShape& region) {
  check_name(region.name, "region");
  const std::string name = "the region '" + region.name + "'";
  if (std::ranges::count(shape.regions, region.name, &RegionShape::name) > 0) {
    throw GraphError("two regions are named '" + region.name + "'. Give each its own name.");
  }
  if (region.width == 0) {
    throw GraphError(name + " has a width of 0. A region needs at least 1 channel.");
  }
  if (region.max_width < region.width || region.max_width > Region::max_width) {
    throw GraphError(name + " has a width of " + std::to_string(region.width) +
                     " and a max_width of " + std::to_string(region.max_width) +
                     ". Keep width <= max_width <= " + std::to_string(Region::max_width) + ".");
  }
  const std::set<std::string> distinct(region.names.begin(), region.names.end());
  if (distinct.size() < region.names.size() || distinct.contains("")) {
    throw GraphError(name + " has an empty or repeated name. Give each channel its own.");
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
