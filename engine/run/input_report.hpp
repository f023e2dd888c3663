#pragma once

#include <tapeline/engine/report.hpp>

#include "engine/inputs/inputs.hpp"
#include "engine/inputs/pipeline.hpp"

namespace tapeline::engine {

/// Adds what the inputs' readers have found so far. Hundreds of files that were saved alike get one
/// note.
void add_input_notes(Report& report, Inputs& inputs);

/// The ports and streams of a pipeline that has been read. Throws as Pipeline::account() does.
[[nodiscard]] Report report_of(const Pipeline& pipeline, Inputs& inputs,
                               const CounterRegistry& counters, std::string_view merge_name);

/// Adds such a part after the report's earlier inputs.
void append(Report& report, Report part);

}  // namespace tapeline::engine
