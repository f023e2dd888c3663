#pragma once

#include <cstdint>
#include <span>

#include <tapeline/core/merge_options.hpp>

#include "engine/plan/plan.hpp"
#include "feeds/text/rows/key_plan.hpp"

namespace tapeline::engine {

/// Slots in each port's ring.
[[nodiscard]] std::size_t port_capacity_for(std::size_t inputs);

/// The merger's settings, with the windows in the units of these keys. `inputs` are by port.
[[nodiscard]] MergeOptions merge_options_for(const Plan& plan, const feeds::KeyPlan& keys,
                                             std::span<const std::uint32_t> inputs);

/// The same for one of several merges, whose flags are in `job`. Not every port need be an input.
[[nodiscard]] MergeOptions merge_options_for(
    const Plan& plan, const JobSettings& job, const feeds::KeyPlan& keys,
    const std::vector<std::optional<std::uint32_t>>& inputs);

}  // namespace tapeline::engine
