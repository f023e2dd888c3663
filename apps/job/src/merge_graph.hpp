#pragma once

#include <string_view>

#include <tapeline/feeds/detail/sinks/byte_sink.hpp>
#include <tapeline/job/merge_job.hpp>
#include <tapeline/pinning/graph.hpp>

#include "inputs.hpp"

namespace tapeline::job {

inline constexpr std::string_view merge_node = "merge";
inline constexpr std::string_view output_node = "output";

/// A source for each input, one merge and one sink. `inputs` and `output` must outlive the graph.
void build_merge_graph(Graph& graph, const MergeJob& job, Inputs& inputs, feeds::ByteSink& output);

}  // namespace tapeline::job
