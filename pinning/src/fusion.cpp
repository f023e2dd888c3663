#include <map>
#include <numeric>

#include <tapeline/pinning/detail/fusion.hpp>

#include "pinning/src/schemes.hpp"

namespace tapeline::detail {

Fusion fuse_by_label(const GraphShape& shape, const std::vector<std::size_t>& labels) {
  const std::vector<std::size_t> hosts = hosts_of(shape);
  Fusion fusion;
  std::map<std::size_t, std::size_t> element_of_label;
  for (std::size_t node = 0; node < shape.nodes.size(); ++node) {
    const auto [entry, is_new] = element_of_label.emplace(labels.at(node), fusion.elements.size());
    if (is_new) {
      fusion.elements.push_back({.cold = true});
    }
    const NodeOptions& options = shape.nodes[hosts[node]].options;
    ElementShape& element = fusion.elements[entry->second];
    element.nodes.push_back(node);
    element.cold = element.cold && options.cold;
    if (!element.cpu) {
      element.cpu = options.cpu;
    }
    fusion.element_of.push_back(entry->second);
  }
  return fusion;
}

Fusion fuse_one_per_node(const GraphShape& shape) {
  std::vector<std::size_t> labels(shape.nodes.size());
  std::iota(labels.begin(), labels.end(), std::size_t{0});
  return fuse_by_label(shape, labels);
}

Fusion fuse(const GraphShape& shape, const FusionOptions& options, std::size_t cores) {
  const std::vector<std::size_t> hosts = hosts_of(shape);
  std::vector<Group> elements = colocated_groups(shape, hosts, options.type);
  if (options.scheme == FusionScheme::automatic) {
    elements = fuse_automatically(shape, elements, options.type, cores);
  } else if (options.scheme == FusionScheme::manual) {
    elements = fuse_manually(shape, std::move(elements), options.type, options.elements);
  }
  std::vector<std::size_t> labels(hosts.size());
  for (std::size_t element = 0; element < elements.size(); ++element) {
    for (const std::size_t node : elements[element].operators) {
      labels[node] = element;
    }
  }
  for (std::size_t node = 0; node < hosts.size(); ++node) {
    labels[node] = labels[hosts[node]];
  }
  return fuse_by_label(shape, labels);
}

}  // namespace tapeline::detail
