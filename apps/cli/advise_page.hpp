#pragma once

#include <tapeline/engine/advise.hpp>
#include <tapeline/perf/page.hpp>

namespace tapeline::cli {

/// The late share and the added delay against the hold, with a line for each feed.
void add_advice_plots(perf::Page& page, const engine::Advice& advice, double target);

}  // namespace tapeline::cli
