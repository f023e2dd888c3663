#pragma once

#include <cstdint>
#include <functional>

#include <tapeline/engine/merge_job.hpp>

namespace tapeline::job {

/// Gives each trade's receive time, or else its own, in no promised order. A feed is a venue's
/// channel, and they are numbered from 0 as they come. Throws as run_merge() does.
[[nodiscard]] MergeSummary read_arrival_times(
    MergeJob job, Progress& progress,
    const std::function<void(std::int64_t time, std::uint32_t feed)>& take);

}  // namespace tapeline::job
