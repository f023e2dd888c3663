// What the command writes with --stats and --json. Keys are only ever added.
#pragma once

#include <span>
#include <string>

#include <tapeline/engine/advise.hpp>
#include <tapeline/engine/inspect.hpp>
#include <tapeline/engine/report.hpp>
#include <tapeline/engine/watch.hpp>
#include <tapeline/pinning/plan.hpp>

namespace tapeline::engine {

[[nodiscard]] std::string to_json(const Report& report, Wording wording = as_flag);
[[nodiscard]] std::string to_json(const Advice& advice, double target);
[[nodiscard]] std::string to_json(std::span<const Snapshot> snapshots);
[[nodiscard]] std::string to_json(const GraphPlan& plan);
[[nodiscard]] std::string to_json(std::span<const InspectedInput> inputs);

}  // namespace tapeline::engine
