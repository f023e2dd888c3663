// What a run's counts mean for its user: a note or a loss for each thing that was left out or late.
#pragma once

#include <tapeline/engine/report.hpp>

#include "engine/plan/plan.hpp"
#include "engine/wiring/wiring.hpp"

namespace tapeline::engine {

/// Records that were meant for an operator in a region, and that no channel took.
struct Undispatched {
  std::uint64_t count = 0;
  bool are_kept = false;  ///< Some sink reads them.
};

/// For an operator of a job file.
void add_operator_outcome(Report& report, const Wiring& wiring, std::size_t index,
                          const Report::Operator& own, Undispatched undispatched);

/// For a whole chain, while the report still lists its operators.
void add_chain_outcome(Report& report, const Plan& plan);

/// `failure` is why the output was given up, and is null if it was not.
void add_output_loss(Report& report, const std::string& output, std::uint64_t dropped,
                     const Diagnostic* failure);

}  // namespace tapeline::engine
