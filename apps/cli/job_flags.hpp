#pragma once

#include "flags.hpp"
#include "job_commands.hpp"

namespace tapeline::cli {

void add_run_flags(const Flags& flags, RunCommand& command);
void add_plan_flags(const Flags& flags, PlanCommand& command);
void add_resize_flags(const Flags& flags, ResizeCommand& command);

}  // namespace tapeline::cli
