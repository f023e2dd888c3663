#pragma once

// What makes a graph valid. Each check throws GraphError.

#include <cstddef>

#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline::detail {

/// Checks a node that is about to be added to `shape` with that many outputs.
void check_new_node(const GraphShape& shape, const NodeShape& node, std::size_t outputs);

void check_complete(const GraphShape& shape);

}  // namespace tapeline::detail
