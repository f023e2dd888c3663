#pragma once

// Fusion decides which nodes share a thread. It is a pure function of the graph's shape.

#include <cstddef>
#include <optional>
#include <vector>

#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline::detail {

/// The nodes of one processing element, and what they ask of its thread.
struct ElementShape {
  /// Ascending, which is upstream first.
  std::vector<std::size_t> nodes{};
  bool cold = false;
  std::optional<unsigned> cpu{};
};

struct Fusion {
  /// In the order of their first nodes.
  std::vector<ElementShape> elements;
  /// For each node, the index of its element.
  std::vector<std::size_t> element_of;
};

/// Nodes with equal labels share an element; there is a label for each node. An element is cold if
/// all its operators are, and takes the first CPU that one of them names.
[[nodiscard]] Fusion fuse_by_label(const GraphShape& shape, const std::vector<std::size_t>& labels);

[[nodiscard]] Fusion fuse_one_per_node(const GraphShape& shape);

/// Keeps every constraint. The automatic scheme makes as many elements as help on `cores` physical
/// cores, and more only for cold nodes or where it must. Throws ConstraintError.
[[nodiscard]] Fusion fuse(const GraphShape& shape, const FusionOptions& options, std::size_t cores);

}  // namespace tapeline::detail
