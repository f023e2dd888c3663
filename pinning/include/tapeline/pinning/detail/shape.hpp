#pragma once

// A graph as plain data, without its record types or its nodes: all that planning looks at.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include <tapeline/core/dispatch.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline::detail {

enum class NodeKind : std::uint8_t { source, transform, merge, copy, split, rejoin, sink };

struct RegionShape {
  std::string name;
  std::size_t width = 1;
  /// Of its channels, if it is an extension point.
  std::vector<std::string> names{};
  /// The graph has nodes for this many channels. Those past a split's width are not in use.
  std::size_t max_width = 1;
};

/// One channel of a parallel region.
struct ChannelId {
  std::size_t region = 0;
  std::size_t number = 0;

  friend auto operator<=>(const ChannelId&, const ChannelId&) = default;
};

/// How the records in a channel got there.
struct Route {
  std::size_t split = 0;
  bool some_in_turn = false;
  /// The first of the split's inputs that sends them by key, if any does.
  std::optional<std::size_t> keyed_input{};
};

struct SplitShape {
  std::size_t region = 0;
  std::size_t width = 1;
  std::vector<DispatchStyle> styles{};  ///< By input.
};

struct NodeShape {
  std::string name;
  NodeKind kind = NodeKind::source;
  NodeOptions options{};
  /// Indices of edges. `outputs` leaves out the error port.
  std::vector<std::size_t> inputs{};
  std::vector<std::size_t> outputs{};
  std::optional<ChannelId> channel{};
  Route route{};  ///< For a node in a channel, or a rejoin.
  SplitShape split{};
  std::optional<std::size_t> error_port{};  ///< The index of its edge.
  bool keyed = false;
  const std::type_info* input_type = nullptr;  ///< For a split or an operator.
};

struct EdgeShape {
  static constexpr std::size_t unconsumed = std::numeric_limits<std::size_t>::max();

  /// Indices of nodes.
  std::size_t from = 0;
  std::size_t to = unconsumed;
  std::optional<ChannelId> channel{};
  bool error_port = false;
  Route route{};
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

/// A graph without the channels that are not in use, which is what is planned and run.
struct ActiveShape {
  GraphShape shape;
  /// For each of its nodes, the index in the whole graph.
  std::vector<std::size_t> nodes;
};

/// Of a node or an edge.
[[nodiscard]] bool is_in_use(const GraphShape& shape, const auto& part) noexcept {
  return !part.channel || part.channel->number < shape.nodes[part.route.split].split.width;
}
[[nodiscard]] ActiveShape active_part(const GraphShape& whole);

/// The name that a node's copies in the other channels share: `keep` for `keep[3]`.
[[nodiscard]] std::string_view replica_name(const NodeShape& node) noexcept;

/// Whether any path leads from each node to a merge.
[[nodiscard]] std::vector<bool> nodes_before_a_merge(const GraphShape& shape);

/// Whether each node sees nothing but what error ports carry.
[[nodiscard]] std::vector<bool> nodes_behind_error_ports(const GraphShape& shape);

}  // namespace tapeline::detail
