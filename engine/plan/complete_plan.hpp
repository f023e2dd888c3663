#pragma once

#include "engine/inputs/inputs.hpp"
#include "engine/plan/plan.hpp"

namespace tapeline::engine {

/// Settles what depends on the inputs' formats: the kind of record, the order and the ports.
/// Throws UsageError.
void complete_plan(Plan& plan, Inputs& inputs);

}  // namespace tapeline::engine
