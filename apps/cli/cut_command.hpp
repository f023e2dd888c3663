#pragma once

#include <tapeline/engine/job_settings.hpp>

#include "exit_code.hpp"
#include "flags.hpp"

namespace tapeline::cli {

struct CutCommand {
  JobSettings job;
  bool renumbers = false;
  bool allow_loss = false;
};

void add_cut_flags(const Flags& flags, CutCommand& command);

[[nodiscard]] ExitCode run(const CutCommand& command);

}  // namespace tapeline::cli
