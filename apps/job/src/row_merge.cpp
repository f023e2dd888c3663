#include "row_merge.hpp"

#include "pipeline.hpp"

namespace tapeline::job {
namespace {

using feeds::Row;

template <auto KeyOf>
Stream<Row> merge_by(Graph& graph, const MergeOptions& options,
                     const std::vector<Stream<Row>>& ports, bool grouped) {
  const std::string name(merge_node);
  return grouped ? graph.grouped_merge<KeyOf, &Row::group>(name, options, ports)
                 : graph.merge<KeyOf>(name, options, ports);
}

}  // namespace

Stream<Row> merge_rows(Graph& graph, const MergeOptions& options,
                       const std::vector<Stream<Row>>& ports, RowOrder order) {
  return order.by_long_key ? merge_by<&Row::long_key>(graph, options, ports, order.grouped)
                           : merge_by<&Row::key>(graph, options, ports, order.grouped);
}

}  // namespace tapeline::job
