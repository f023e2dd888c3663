#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "exit_code.hpp"

namespace tapeline::cli {

/// A job file, and the options that take the place of what it says.
struct JobFile {
  std::string path;
  std::vector<std::pair<std::string, std::string>> options;
};

struct RunCommand {
  JobFile job;
  bool allow_loss = false;
};

/// It takes the flags of `run`, so that a unit can give both the same.
struct CheckCommand {
  RunCommand run;
};

struct PlanCommand {
  JobFile job;
  std::optional<std::string> topology;
  bool json = false;
  bool dot = false;
};

struct ResizeCommand {
  std::string name;
  std::string region;
  std::size_t width = 0;
};

[[nodiscard]] ExitCode run(const RunCommand& command);
[[nodiscard]] ExitCode run(const CheckCommand& command);
[[nodiscard]] ExitCode run(const PlanCommand& command);
[[nodiscard]] ExitCode run(const ResizeCommand& command);

}  // namespace tapeline::cli
