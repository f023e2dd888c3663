#pragma once

#include <tapeline/engine/merge_job.hpp>

#include "engine/graph/plumbing.hpp"
#include "engine/inputs/intake.hpp"

namespace tapeline::job {

/// What a finished job did. Throws std::logic_error unless every ledger balances.
[[nodiscard]] MergeSummary summarise_job(const Wiring& wiring, const Intakes& intakes,
                                         const NodeNames& names, const RunReport& report,
                                         const CounterRegistry& counters);

}  // namespace tapeline::job
