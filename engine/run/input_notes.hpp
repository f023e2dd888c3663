#pragma once

#include <tapeline/engine/report.hpp>

#include "engine/inputs/inputs.hpp"

namespace tapeline::engine {

/// Adds what the inputs' readers have found so far. Hundreds of files that were saved alike get one
/// note.
void add_input_notes(Report& report, Inputs& inputs);

}  // namespace tapeline::engine
