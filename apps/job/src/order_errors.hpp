#pragma once

// A record that broke the order, as a message with its input, its line and the remedy.

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/input_source.hpp>

#include "pipeline.hpp"

namespace tapeline::job {

/// Of the merge whose ports are the plan's.
[[nodiscard]] feeds::ContentError explain(const MergeError& error, const Pipeline& pipeline,
                                          const Plan& plan);
[[nodiscard]] feeds::ContentError explain(const feeds::UnsortedPort& disorder,
                                          const Pipeline& pipeline, const Plan& plan);

}  // namespace tapeline::job
