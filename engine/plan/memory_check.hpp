#pragma once

#include "engine/plan/plan.hpp"

namespace tapeline::engine {

/// Throws UsageError if the job's buffer and groups would not fit in the machine's memory.
void check_memory(const Plan& plan);

}  // namespace tapeline::engine
