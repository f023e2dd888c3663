#pragma once

#include <deque>
#include <vector>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/plan.hpp"

namespace tapeline::engine {

/// Those of the job's one .tape output, and of its raw recording.
/// Throws UsageError if the job cannot resume.
[[nodiscard]] DayFiles recordings_to_resume(const std::deque<InputSpec>& inputs,
                                            const std::vector<OutputSpec>& outputs);

}  // namespace tapeline::engine
