#pragma once

#include <string>

namespace tapeline::job {

/// A message that speaks of the flags of `merge`, with the keys of a job file in their place.
[[nodiscard]] std::string in_job_words(std::string message);

}  // namespace tapeline::job
