#pragma once

// The outputs of a live run or a replay, which are written as the records come.

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/engine/progress.hpp>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/plan.hpp"

namespace tapeline::engine {

/// Refuses the options that only a recording has, where they cannot apply. `timed` is null for a
/// run that is neither live nor a replay. Throws UsageError.
void check_recordings(const std::vector<OutputSpec>& outputs, const Plan* timed);

/// Settles an output's names and what it does when it is full, and may return a note. `rotations`
/// must outlive the output. Throws UsageError.
[[nodiscard]] std::optional<std::string> prepare_to_record(
    OutputSpec& output, const Plan& plan, const std::atomic<std::uint32_t>& rotations);

/// For raw packets, once their output has been prepared. The last two must outlive it.
[[nodiscard]] std::unique_ptr<feeds::PacketRecorder> make_recorder(
    const OutputSpec& output, std::atomic<std::size_t>& survivors, Progress& progress);

}  // namespace tapeline::engine
