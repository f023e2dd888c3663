#pragma once

#include "engine/plan/plan.hpp"

namespace tapeline::job {

/// Throws UsageError if one of the job's files would overwrite another, and feeds::FeedError if a
/// descriptor that it names is closed. It adds a note if an input will be replaced.
void check_paths(Plan& plan);

}  // namespace tapeline::job
