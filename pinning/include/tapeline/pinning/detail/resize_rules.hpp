#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <tapeline/pinning/detail/shape.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline::detail {

/// The index of that region, if it can be given that width. Throws ResizeError.
[[nodiscard]] std::size_t check_resize(const GraphShape& shape, const std::string& region,
                                       std::size_t width, const FusionOptions& fusion);

/// The copy of a node in another channel of its split, if there is one.
[[nodiscard]] std::optional<std::size_t> replica_of(const GraphShape& shape, const NodeShape& node,
                                                    std::size_t channel);

}  // namespace tapeline::detail
