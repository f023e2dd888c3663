#pragma once

#include <optional>

#include <tapeline/pinning/detail/assembly.hpp>
#include <tapeline/pinning/detail/blueprint.hpp>
#include <tapeline/pinning/detail/fusion.hpp>
#include <tapeline/pinning/options.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline::detail {

/// Graph::run(), with a choice of fusion in place of the automatic one, and of ring sizes.
RunReport run_on_threads(Blueprint& blueprint, const RunOptions& options,
                         const std::optional<Fusion>& chosen_fusion = {}, RingSizes sizes = {});

}  // namespace tapeline::detail
