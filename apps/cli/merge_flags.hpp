#pragma once

#include "advise_command.hpp"
#include "flags.hpp"
#include "merge_command.hpp"

namespace tapeline::cli {

/// The inputs and how they are decoded, for every command that reads any.
void add_report_flags(const Flags& flags, job::MergeJob& job, bool& allow_loss);
void add_sorting_flags(const Flags& flags, job::MergeJob& job);
void add_input_flags(const Flags& flags, job::MergeJob& job);
void add_stack_flags(const Flags& flags, MergeCommand& command);
void add_live_flags(const Flags& flags, job::MergeJob& job);
void add_replay_flags(const Flags& flags, MergeCommand& command);
void add_advise_flags(const Flags& flags, AdviseCommand& command);
[[nodiscard]] std::string parse_name(std::string_view place, const std::string& text);
void add_merge_flags(const Flags& flags, MergeCommand& command);

}  // namespace tapeline::cli
