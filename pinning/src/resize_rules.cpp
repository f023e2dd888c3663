#include <algorithm>
#include <vector>

#include <tapeline/pinning/detail/resize_rules.hpp>
#include <tapeline/pinning/errors.hpp>

namespace tapeline::detail {
namespace {

std::size_t find_region(const GraphShape& shape, const std::string& name) {
  const auto found = std::ranges::find(shape.regions, name, &RegionShape::name);
  if (found != shape.regions.end()) {
    return static_cast<std::size_t>(found - shape.regions.begin());
  }
  std::string known;
  for (const RegionShape& region : shape.regions) {
    known.append(known.empty() ? "Its regions are " : ", ").append(region.name);
  }
  throw ResizeError("the graph has no region '" + name + "'. " +
                    (known.empty() ? "It has none at all" : known) + ".");
}

void check_state_can_move(const GraphShape& shape, const NodeShape& node, std::size_t width) {
  const auto refuse = [&](const std::string& why) {
    return ResizeError("the state of '" + node.name + "' cannot be moved, because " + why +
                       " Restart with the new width instead.");
  };
  if (!node.route.keyed_input) {
    throw refuse("its records are broadcast, so no channel owns a key.");
  }
  if (*node.input_type != *shape.nodes[node.route.split].input_type) {
    throw refuse("its records are not of the type that was dispatched.");
  }
  for (std::size_t channel = 0; channel < width; ++channel) {
    if (!replica_of(shape, node, channel)) {
      throw refuse("channel " + std::to_string(channel) + " has no operator of that name.");
    }
  }
}

// A region drains with all its splits paused, so none may be waiting for another.
void check_entered_once(const GraphShape& shape, std::size_t region) {
  std::vector<bool> behind_region(shape.nodes.size());
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const NodeShape& node = shape.nodes[index];
    const bool enters = node.kind == NodeKind::split && node.split.region == region;
    const bool behind = std::ranges::any_of(
        node.inputs, [&](std::size_t input) { return behind_region[shape.edges[input].from]; });
    if (enters && behind) {
      throw ResizeError("records leave '" + shape.regions[region].name +
                        "' and enter it again at '" + node.name +
                        "', so it cannot drain. Use a second region there.");
    }
    behind_region[index] = enters || behind;
  }
}

}  // namespace

std::size_t check_resize(const GraphShape& shape, const std::string& region, std::size_t width,
                         const FusionOptions& fusion) {
  const std::size_t index = find_region(shape, region);
  const RegionShape& found = shape.regions[index];
  if (!found.names.empty()) {
    throw ResizeError("'" + region + "' is an extension point: it has a channel for each name.");
  }
  if (fusion.type == FusionType::channel_exlocation && fusion.scheme != FusionScheme::legacy) {
    throw ResizeError("'" + region + "' cannot be resized under channelExlocation. Run with the " +
                      "fusion type noChannelInfluence or channelIsolation.");
  }
  if (width == 0 || width > found.max_width) {
    throw ResizeError("'" + region + "' can have a width from 1 to its max_width of " +
                      std::to_string(found.max_width) + ", and not " + std::to_string(width) + ".");
  }
  check_entered_once(shape, index);
  for (const NodeShape& node : shape.nodes) {
    if (node.keyed && node.channel && node.channel->region == index && is_in_use(shape, node)) {
      check_state_can_move(shape, node, width);
    }
  }
  return index;
}

std::optional<std::size_t> replica_of(const GraphShape& shape, const NodeShape& node,
                                      std::size_t channel) {
  const auto found = std::ranges::find_if(shape.nodes, [&](const NodeShape& other) {
    return other.channel && other.channel->number == channel && other.keyed == node.keyed &&
           other.route.split == node.route.split && replica_name(other) == replica_name(node);
  });
  if (found == shape.nodes.end()) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(found - shape.nodes.begin());
}

}  // namespace tapeline::detail
