#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/input_spec.hpp"

namespace tapeline::engine {

/// Throws UsageError if one of a job's files would overwrite another, and feeds::FeedError if a
/// descriptor that it names is closed. Returns a note for each input that will be replaced.
[[nodiscard]] std::vector<Diagnostic> check_paths(const std::deque<InputSpec>& inputs,
                                                  const std::vector<OutputSpec>& outputs,
                                                  const std::optional<std::string>& stats = {});

}  // namespace tapeline::engine
