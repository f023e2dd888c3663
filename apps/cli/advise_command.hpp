#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/engine/job_settings.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

struct AdviseCommand {
  JobSettings job;
  std::vector<std::chrono::nanoseconds> holds;
  double target = 0.001;
  bool json = false;
  std::optional<std::string> html;
};

[[nodiscard]] ExitCode run(const AdviseCommand& command);

}  // namespace tapeline::cli
