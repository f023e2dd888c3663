#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <tapeline/pinning/detail/fusion.hpp>
#include <tapeline/pinning/detail/placement.hpp>
#include <tapeline/pinning/detail/shape.hpp>
#include <tapeline/pinning/machine.hpp>
#include <tapeline/pinning/plan.hpp>

namespace tapeline::detail {

/// A graph's active part, fused and placed on a machine.
struct Layout {
  GraphShape shape;
  Machine machine;
  Fusion fusion;
  Placement placement;
};

/// Throws ConstraintError or CpuError.
[[nodiscard]] Layout lay_out(const GraphShape& shape, const FusionOptions& options,
                             const Machine& machine);

[[nodiscard]] GraphPlan plan_of(const Layout& layout);

}  // namespace tapeline::detail
