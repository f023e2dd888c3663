#pragma once

#include <optional>
#include <string>

#include <tapeline/engine/job_settings.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

struct InspectCommand {
  JobSettings job;
  bool json = false;
  std::optional<std::string> html;
};

/// Reports on standard output. Gaps and damage are findings, not failures.
[[nodiscard]] ExitCode run(const InspectCommand& command);

}  // namespace tapeline::cli
