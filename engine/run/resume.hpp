#pragma once

#include <deque>
#include <string>
#include <vector>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/input_spec.hpp"

namespace tapeline::engine {

/// The day's files of the job's one .tape output. Throws UsageError if the job cannot resume.
[[nodiscard]] std::vector<std::string> recordings_to_resume(const std::deque<InputSpec>& inputs,
                                                            const std::vector<OutputSpec>& outputs);

}  // namespace tapeline::engine
