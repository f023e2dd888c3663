#pragma once

#include "demo_command.hpp"
#include "flags.hpp"
#include "generate_command.hpp"

namespace tapeline::cli {

void add_generate_flags(const Flags& flags, GenerateCommand& command);
void add_demo_flags(const Flags& flags, DemoCommand& command);

}  // namespace tapeline::cli
