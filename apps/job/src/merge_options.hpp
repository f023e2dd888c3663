#pragma once

#include <tapeline/core/merge_options.hpp>
#include <tapeline/job/merge_job.hpp>

#include "inputs.hpp"

namespace tapeline::job {

/// The merger's settings for this job. A window given as a time is put into the key's units, for
/// which it may have to wait for a first row.
[[nodiscard]] MergeOptions merge_options_for(const MergeJob& job, Inputs& inputs);

}  // namespace tapeline::job
