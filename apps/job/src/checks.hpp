#pragma once

#include "plan.hpp"

namespace tapeline::job {

/// Throws UsageError if one of the job's files would overwrite another, and feeds::FeedError if a
/// descriptor that it names is closed.
void check_paths(const Plan& plan);

}  // namespace tapeline::job
