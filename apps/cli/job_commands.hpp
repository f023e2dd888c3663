#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/engine/merge_job.hpp>

#include "exit_code.hpp"

namespace tapeline::cli {

/// A job file, and the flags that take the place of what it says.
struct JobFlags {
  std::string path;
  std::optional<FusionScheme> scheme;
  std::optional<FusionType> type;
  std::optional<std::size_t> elements;
  std::vector<std::string> widths;
  std::optional<std::vector<unsigned>> cpus;
};

struct RunCommand {
  JobFlags job;
  std::optional<Idle> idle;
  job::MergeJob settings;  ///< Only its report and its room for sorting.
  bool allow_loss = false;
};

struct PlanCommand {
  JobFlags job;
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
[[nodiscard]] ExitCode run(const PlanCommand& command);
[[nodiscard]] ExitCode run(const ResizeCommand& command);

}  // namespace tapeline::cli
