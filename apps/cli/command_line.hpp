#pragma once

#include <optional>

#include "merge_command.hpp"

namespace tapeline::cli {

/// The command to run, or nothing once help or the version has been printed.
/// Throws job::UsageError.
[[nodiscard]] std::optional<MergeCommand> parse_command_line(int argc, const char* const* argv);

}  // namespace tapeline::cli
