#pragma once

#include <optional>
#include <span>

#include <tapeline/engine/progress.hpp>

#include "engine/inputs/pipeline.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::engine {

/// Reads each port of files that has no plan yet, on all the job's CPUs, and gives it the cheapest
/// plan that will sort it. A bad row that would stop the run stops this too.
///
/// It reads a second copy, unless it is given the pipeline's `own` inputs and can spool the port.
/// Returns false if one of those was read in vain, so that the pipeline must be made again.
[[nodiscard]] bool check_order(const Plan& plan, Pipeline& pipeline, const Inputs* own,
                               std::span<std::optional<feeds::SortPlan>> plans,
                               feeds::SortSpace& space, Progress& progress);

/// How to sort each port, given what is known of it. There are none unless the order is exact.
[[nodiscard]] std::vector<feeds::SortPlan> sort_plans_for(
    const Plan& plan, std::span<const std::optional<feeds::SortPlan>> known);

[[nodiscard]] feeds::SortSpace::Limits limits_of(const Plan& plan);

}  // namespace tapeline::engine
