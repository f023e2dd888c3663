#include "merge_graph.hpp"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/feeds/detail/rows/row.hpp>
#include <tapeline/feeds/detail/sinks/csv_sink.hpp>

#include "merge_options.hpp"

namespace tapeline::job {

void build_merge_graph(Graph& graph, const MergeJob& job, Inputs& inputs, feeds::ByteSink& output) {
  using feeds::Row;
  const MergeOptions options = merge_options_for(job, inputs);

  std::vector<Stream<Row>> ports;
  for (auto& source : inputs.take_sources()) {
    ports.push_back(
        graph.source("input_" + std::to_string(ports.size()), std::move(source), {.heavy = true}));
  }
  const std::string name(merge_node);
  const Stream<Row> merged =
      job.group_by.empty() ? graph.merge<&Row::key>(name, options, ports)
                           : graph.grouped_merge<&Row::key, &Row::group>(name, options, ports);
  graph.sink(std::string(output_node),
             std::make_unique<feeds::CsvSink>(output, inputs.schema().header().names, ports.size()),
             merged, {.cold = true});
}

}  // namespace tapeline::job
