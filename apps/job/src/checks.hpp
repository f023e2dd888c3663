#pragma once

#include <tapeline/job/merge_job.hpp>

namespace tapeline::job {

/// Throws UsageError if the job names an input or an output that it cannot or must not use,
/// and feeds::FeedError if that is a closed descriptor.
void check_paths(const MergeJob& job);

}  // namespace tapeline::job
