#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "exit_code.hpp"

namespace tapeline::cli {

struct TopCommand {
  std::optional<std::string> name;
  std::chrono::nanoseconds interval = std::chrono::seconds(1);
  bool once = false;
  bool json = false;
};

[[nodiscard]] ExitCode run(const TopCommand& command);

}  // namespace tapeline::cli
