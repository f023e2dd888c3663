#pragma once

#include <optional>
#include <variant>

#include "advise_command.hpp"
#include "bench/bench_command.hpp"
#include "bench/doctor_command.hpp"
#include "book_command.hpp"
#include "cut_command.hpp"
#include "demo_command.hpp"
#include "generate_command.hpp"
#include "inspect_command.hpp"
#include "job_commands.hpp"
#include "merge_command.hpp"
#include "top_command.hpp"

namespace tapeline::cli {

using Command = std::variant<MergeCommand, InspectCommand, BookCommand, GenerateCommand,
                             DemoCommand, RunCommand, CheckCommand, PlanCommand, ResizeCommand,
                             AdviseCommand, TopCommand, BenchCommand, DoctorCommand, CutCommand>;

/// The command to run, or nothing once help or the version has been printed.
/// Throws UsageError.
[[nodiscard]] std::optional<Command> parse_command_line(int argc, const char* const* argv);

}  // namespace tapeline::cli
