#include <algorithm>

#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline::detail {

std::vector<bool> nodes_before_a_merge(const GraphShape& shape) {
  std::vector<bool> before(shape.nodes.size());
  for (std::size_t node = shape.nodes.size(); node-- > 0;) {
    if (before[node] || shape.nodes[node].kind == NodeKind::merge) {
      for (const std::size_t input : shape.nodes[node].inputs) {
        before[shape.edges[input].from] = true;
      }
    }
  }
  return before;
}

std::vector<bool> nodes_behind_error_ports(const GraphShape& shape) {
  std::vector<bool> behind(shape.nodes.size());
  for (std::size_t node = 0; node < shape.nodes.size(); ++node) {
    const auto& inputs = shape.nodes[node].inputs;
    behind[node] = !inputs.empty() && std::ranges::all_of(inputs, [&](std::size_t input) {
      return shape.edges[input].error_port || behind[shape.edges[input].from];
    });
  }
  return behind;
}

}  // namespace tapeline::detail
