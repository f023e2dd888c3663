#include <algorithm>
#include <map>
#include <string_view>

#include <tapeline/pinning/detail/shape.hpp>
#include <tapeline/pinning/errors.hpp>

namespace tapeline::detail {
namespace {

bool is_placed_by_itself(const NodeOptions& options) {
  return options.cold || options.heavy || options.cpu || options.isolate ||
         !options.colocate.empty() || !options.exlocate.empty();
}

class Hosts {
 public:
  explicit Hosts(const GraphShape& shape) : shape_(shape) {
    for (std::size_t node = 0; node < shape.nodes.size(); ++node) {
      indices_.emplace(shape.nodes[node].name, node);
    }
  }

  [[nodiscard]] std::size_t of(std::size_t first) const {
    std::size_t node = first;
    for (std::size_t steps = 0; steps <= shape_.nodes.size(); ++steps) {
      const std::size_t next = leader_of(node);
      if (next == node) {
        return node;
      }
      node = next;
    }
    throw GraphError("'" + shape_.nodes[first].name +
                     "' is, through other nodes, a part of itself. Name an operator in part_of.");
  }

 private:
  [[nodiscard]] static bool follows_writer(const NodeShape& node) {
    return (node.kind == NodeKind::split || node.kind == NodeKind::copy) &&
           node.options.part_of.empty() && !is_placed_by_itself(node.options);
  }
  [[nodiscard]] std::size_t writer_of(const NodeShape& node) const {
    return shape_.edges[node.inputs.front()].from;
  }

  [[nodiscard]] std::size_t leader_of(std::size_t index) const {
    const NodeShape& node = shape_.nodes[index];
    if (!node.options.part_of.empty()) {
      const auto found = indices_.find(node.options.part_of);
      if (found == indices_.end()) {
        throw GraphError("'" + node.name + "' is to be a part of '" + node.options.part_of +
                         "', and no node has that name.");
      }
      return found->second;
    }
    if (follows_writer(node)) {
      return writer_of(node);
    }
    if (node.kind != NodeKind::rejoin || is_placed_by_itself(node.options)) {
      return index;
    }
    const std::size_t reader = shape_.edges[node.outputs.front()].to;
    if (!follows_writer(shape_.nodes[reader])) {
      return reader;
    }
    // Its reader follows it, so both go where the region began.
    std::size_t upstream = writer_of(node);
    while (shape_.nodes[upstream].kind != NodeKind::split) {
      upstream = writer_of(shape_.nodes[upstream]);
    }
    return upstream;
  }

  const GraphShape& shape_;
  std::map<std::string_view, std::size_t> indices_;
};

}  // namespace

std::vector<std::size_t> hosts_of(const GraphShape& shape) {
  const Hosts hosts(shape);
  std::vector<std::size_t> all(shape.nodes.size());
  for (std::size_t node = 0; node < all.size(); ++node) {
    all[node] = hosts.of(node);
  }
  return all;
}

ActiveShape active_part(const GraphShape& whole) {
  ActiveShape active{.shape = {{}, {}, whole.regions}, .nodes = {}};
  std::vector<std::size_t> node_index(whole.nodes.size());
  for (std::size_t node = 0; node < whole.nodes.size(); ++node) {
    if (is_in_use(whole, whole.nodes[node])) {
      node_index[node] = active.nodes.size();
      active.nodes.push_back(node);
    }
  }
  std::vector<std::size_t> edge_index(whole.edges.size());
  for (std::size_t index = 0; index < whole.edges.size(); ++index) {
    if (EdgeShape edge = whole.edges[index]; is_in_use(whole, edge)) {
      edge_index[index] = active.shape.edges.size();
      edge.from = node_index[edge.from];
      edge.to = node_index[edge.to];
      edge.route.split = node_index[edge.route.split];
      active.shape.edges.push_back(edge);
    }
  }
  for (const std::size_t index : active.nodes) {
    NodeShape& node = active.shape.nodes.emplace_back(whole.nodes[index]);
    node.route.split = node_index[node.route.split];
    if (node.error_port) {
      node.error_port = edge_index[*node.error_port];
    }
    for (std::vector<std::size_t>* const edges : {&node.inputs, &node.outputs}) {
      std::erase_if(*edges, [&](std::size_t edge) { return !is_in_use(whole, whole.edges[edge]); });
      std::ranges::transform(*edges, edges->begin(),
                             [&](std::size_t edge) { return edge_index[edge]; });
    }
  }
  return active;
}

std::string_view replica_name(const NodeShape& node) noexcept {
  return std::string_view(node.name).substr(0, node.name.find('['));
}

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
