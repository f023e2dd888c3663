#pragma once

// A graph as plain data, without its record types or its nodes: all that planning looks at.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/pinning/options.hpp>

namespace tapeline::detail {

enum class NodeKind : std::uint8_t { source, transform, merge, split, rejoin, sink };

/// One channel of the parallel region that the node `split` opens.
struct ChannelId {
  std::size_t split = 0;
  std::size_t number = 0;

  friend auto operator<=>(const ChannelId&, const ChannelId&) = default;
};

struct NodeShape {
  std::string name;
  NodeKind kind = NodeKind::source;
  NodeOptions options{};
  /// Indices of edges. `outputs` leaves out the error port.
  std::vector<std::size_t> inputs{};
  std::vector<std::size_t> outputs{};
  std::optional<ChannelId> channel{};
};

struct EdgeShape {
  static constexpr std::size_t unconsumed = std::numeric_limits<std::size_t>::max();

  /// Indices of nodes.
  std::size_t from = 0;
  std::size_t to = unconsumed;
  std::optional<ChannelId> channel{};
  bool error_port = false;
};

/// Every node comes after the nodes that feed it.
struct GraphShape {
  std::vector<NodeShape> nodes;
  std::vector<EdgeShape> edges;
};

/// Whether any path leads from each node to a merge.
[[nodiscard]] std::vector<bool> nodes_before_a_merge(const GraphShape& shape);

/// Whether each node sees nothing but what error ports carry.
[[nodiscard]] std::vector<bool> nodes_behind_error_ports(const GraphShape& shape);

}  // namespace tapeline::detail
