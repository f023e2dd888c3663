#pragma once

#include <optional>
#include <span>

#include <tapeline/feeds/detail/sorter/sorter.hpp>
#include <tapeline/job/progress.hpp>

#include "pipeline.hpp"

namespace tapeline::job {

/// Reads a second copy of each port of files that has no plan yet, on all the job's CPUs, and gives
/// it the cheapest plan that will sort it. A bad row that would stop the run stops this too.
void check_order(const Plan& plan, const Pipeline& pipeline,
                 std::span<std::optional<feeds::SortPlan>> plans, feeds::SortSpace& space,
                 feeds::Workers& workers, Progress& progress);

}  // namespace tapeline::job
