#pragma once

// A record that broke the order, as a message with its input, its line and the remedy.

#include "engine/inputs/pipeline.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/input_source.hpp"

namespace tapeline::engine {

/// Of the merge whose ports are the plan's.
[[nodiscard]] feeds::ContentError explain(const MergeError& error, const Pipeline& pipeline,
                                          const Plan& plan);
[[nodiscard]] feeds::ContentError explain(const feeds::UnsortedPort& disorder,
                                          const Pipeline& pipeline, const Plan& plan);

}  // namespace tapeline::engine
