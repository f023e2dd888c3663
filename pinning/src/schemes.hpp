#pragma once

// The fusion schemes. Each takes colocated groups, and returns elements.

#include <cstddef>
#include <vector>

#include "pinning/src/constraints.hpp"

namespace tapeline::detail {

[[nodiscard]] std::vector<Group> fuse_automatically(const GraphShape& shape,
                                                    const std::vector<Group>& groups,
                                                    FusionType type, std::size_t cores);
[[nodiscard]] std::vector<Group> fuse_manually(const GraphShape& shape, std::vector<Group> groups,
                                               FusionType type, std::size_t elements);

}  // namespace tapeline::detail
