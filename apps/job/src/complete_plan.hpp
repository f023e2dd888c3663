#pragma once

#include "inputs.hpp"
#include "plan.hpp"

namespace tapeline::job {

/// Settles what depends on the inputs' formats: the kind of record, the order and the ports.
/// Throws UsageError.
void complete_plan(Plan& plan, Inputs& inputs);

}  // namespace tapeline::job
