#pragma once

#include <tapeline/engine/report.hpp>

#include "engine/graph/plumbing.hpp"
#include "engine/inputs/source_set.hpp"
#include "engine/outputs/job_outputs.hpp"

namespace tapeline::engine {

/// A job whose graph has run.
struct FinishedRun {
  const Wiring& wiring;
  const SourceSets& source_sets;
  const JobOutputs& outputs;
  const NodeNames& names;
  const CounterRegistry& counters;
  const RunReport& graph;
};

/// Throws std::logic_error unless the readers, the nodes and the writers agree on every count.
[[nodiscard]] Report account_for(const FinishedRun& run);

}  // namespace tapeline::engine
