#pragma once

// What a graph may look like. Each check throws GraphError, and leaves the shape alone.

#include <cstddef>
#include <string>

#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline::detail {

[[nodiscard]] inline std::string quoted(const NodeShape& node) { return "'" + node.name + "'"; }

/// `node` has its inputs and their channel, and is not yet in `shape`.
void check_new_node(const GraphShape& shape, const NodeShape& node, std::size_t outputs);
void check_new_region(const GraphShape& shape, const RegionShape& region);
void check_complete(const GraphShape& shape);

}  // namespace tapeline::detail
