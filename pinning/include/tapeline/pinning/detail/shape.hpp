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

enum class NodeKind : std::uint8_t { source, transform, merge, copy, split, rejoin, sink };

struct RegionShape {
  std::string name;
  std::size_t width = 1;
  /// Of its channels, if it is an extension point.
  std::vector<std::string> names{};
};

/// One channel of a parallel region.
struct ChannelId {
  std::size_t region = 0;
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
  std::vector<RegionShape> regions{};
};

/// For each node, the operator whose thread it must share. An operator's is itself. The others are
/// helpers: a node that is `part_of` another; a copy or a split, which goes with the writer of its
/// first input; and a rejoin, which goes with its reader. A split, a copy or a rejoin that names a
/// CPU or has any other constraint of its own is an operator.
[[nodiscard]] std::vector<std::size_t> hosts_of(const GraphShape& shape);

/// Whether any path leads from each node to a merge.
[[nodiscard]] std::vector<bool> nodes_before_a_merge(const GraphShape& shape);

/// Whether each node sees nothing but what error ports carry.
[[nodiscard]] std::vector<bool> nodes_behind_error_ports(const GraphShape& shape);

}  // namespace tapeline::detail
