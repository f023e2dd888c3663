#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "exit_code.hpp"
#include "flags.hpp"

namespace tapeline::cli {

struct DoctorCommand {
  std::vector<unsigned> cpus;
  std::optional<std::chrono::nanoseconds> measure = std::chrono::milliseconds(250);
  std::vector<std::string> interfaces;
  bool strict = false;
  bool json = false;
};

void add_doctor_flags(const Flags& flags, DoctorCommand& command);
[[nodiscard]] ExitCode run(const DoctorCommand& command);

}  // namespace tapeline::cli
