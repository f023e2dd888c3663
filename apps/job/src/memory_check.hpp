#pragma once

#include <tapeline/job/merge_job.hpp>

namespace tapeline::job {

/// Throws UsageError if the job's buffer and groups would not fit in the machine's memory.
void check_memory(const MergeJob& job);

}  // namespace tapeline::job
