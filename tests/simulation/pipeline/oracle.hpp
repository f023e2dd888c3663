#pragma once

#include "simulation/pipeline/run.hpp"

namespace tapeline::simulation::pipeline {

/// Holds a run to what the venues sent, with none of the engine's code. Throws Violation.
void check(const Market& market, const Outcome& outcome, Coverage& coverage);

}  // namespace tapeline::simulation::pipeline
