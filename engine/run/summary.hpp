#pragma once

#include <tapeline/engine/merge_job.hpp>

#include "engine/inputs/inputs.hpp"
#include "engine/inputs/pipeline.hpp"

namespace tapeline::job {

/// What a finished run did. Throws std::logic_error unless the readers, the runner and the writers
/// agree on every count. `rejects_written` is empty if there is no error port.
[[nodiscard]] MergeSummary summarise(const Plan& plan, Inputs& inputs, const Pipeline& pipeline,
                                     const RunReport& report, const CounterRegistry& counters,
                                     std::optional<std::uint64_t> rejects_written);

/// Parts of that, for a job file.
void add_input_notes(MergeSummary& summary, Inputs& inputs);
/// For the start of a live run, whose end is too late for them.
[[nodiscard]] std::vector<std::string> warnings_so_far(const Plan& plan, Inputs& inputs);
[[nodiscard]] feeds::Tally all_read(const MergeSummary& summary) noexcept;
void add_streams(MergeSummary& summary);
void note_drops(MergeSummary& summary, std::string_view where, std::uint64_t drops);

/// Moves what some sender lacks from `out` to `dropped`, also for the job's operator of that name.
void count_shortfalls(MergeSummary& summary, const Shortfalls& shortfalls,
                      std::string_view sink = {});
/// Tells where each reader can resume, or has `commit` write that to its file.
void stage_positions(MergeSummary& summary, feeds::Commit& commit);

}  // namespace tapeline::job
