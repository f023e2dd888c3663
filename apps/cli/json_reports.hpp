#pragma once

#include <span>
#include <string>

#include <tapeline/engine/advise.hpp>
#include <tapeline/engine/inspect.hpp>
#include <tapeline/engine/merge_job.hpp>
#include <tapeline/engine/watch.hpp>
#include <tapeline/pinning/plan.hpp>

namespace tapeline::cli {

[[nodiscard]] std::string advice_json(const job::Advice& advice, double target);
[[nodiscard]] std::string snapshots_json(std::span<const job::Snapshot> snapshots);
/// The contents of the `--stats` file.
[[nodiscard]] std::string stats_json(const job::MergeSummary& summary);
/// What `plan --json` prints.
[[nodiscard]] std::string plan_json(const GraphPlan& plan);
/// What `inspect --json` prints.
[[nodiscard]] std::string inspection_json(std::span<const job::InspectedInput> inputs);

}  // namespace tapeline::cli
