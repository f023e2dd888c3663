#pragma once

#include "feeds/lines/receiver.hpp"
#include "simulation/lines_scenario.hpp"

namespace tapeline::simulation::lines {

/// Judges what a finished receiver said by what the exchanges sent, and shares no code with it.
/// Throws Violation at the first broken rule.
void check(const Scenario& scenario, const test::Receiver& receiver, Coverage& coverage);

}  // namespace tapeline::simulation::lines
