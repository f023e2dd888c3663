#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/pinning/host_check.hpp>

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

/// "ok", "change" or "unknown".
[[nodiscard]] std::string verdict_of(const HostCheck& check);

}  // namespace tapeline::cli
