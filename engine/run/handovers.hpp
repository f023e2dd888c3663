#pragma once

#include <tapeline/engine/report.hpp>

#include "engine/inputs/inputs.hpp"

namespace tapeline::engine {

/// Compares what the recordings and publishers of a run answer for. A missing end or a gap in one
/// is no loss if another has what it lacks, and a hole between two of them is one. It changes the
/// inputs' findings, and counts the holes in the report.
void settle_handovers(Inputs& inputs, Report& report);

}  // namespace tapeline::engine
