#include "engine/graph/record_context.hpp"

namespace tapeline::engine {
namespace {

using feeds::Row;

template <auto KeyOf>
Stream<Row> merge_by(Graph& graph, const MergeNode& node, const std::vector<Stream<Row>>& ports) {
  return node.group_by.empty() ? graph.merge<KeyOf>(node.name, node.options, ports, node.placement)
                               : graph.grouped_merge<KeyOf, &Row::group>(node.name, node.options,
                                                                         ports, node.placement);
}

}  // namespace

Stream<Row> add_merge(Graph& graph, const MergeNode& node, const RecordContext& context,
                      const std::vector<Stream<Row>>& ports) {
  return context.keys.has_long_keys() ? merge_by<&Row::long_key>(graph, node, ports)
                                      : merge_by<&Row::key>(graph, node, ports);
}

}  // namespace tapeline::engine
