#include <tapeline/core/detail/junction.hpp>

#include "engine/graph/record_context.hpp"
#include "engine/graph/trade_group.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::engine {
namespace {

/// Calls `make` with the key and the receive time as its template arguments.
auto with_keys(const MergeNode& node, const RecordContext& context, bool reads_receive_times,
               const auto& make) {
  MergeOptions options = node.options;
  if (context.trade_key == &Trade::ts_recv) {
    options.max_ahead.reset();  // A time is never ahead of itself.
    return make.template operator()<&Trade::ts_recv, nullptr>(options);
  }
  return reads_receive_times || options.max_ahead
             ? make.template operator()<&Trade::ts_event, feeds::arrival_of>(options)
             : make.template operator()<&Trade::ts_event, nullptr>(options);
}

}  // namespace

// A pipe's hold is on the host's clock, which is not that of its receive times.
Stream<Trade> add_merge(Graph& graph, const MergeNode& node, const RecordContext& context,
                        const std::vector<Stream<Trade>>& ports) {
  return with_keys(node, context, context.is_on_receive_clock,
                   [&]<auto KeyOf, auto ReceivedOf>(const MergeOptions& options) {
                     return node.group_by.empty()
                                ? graph.merge<KeyOf, ReceivedOf>(node.name, options, ports,
                                                                 node.placement)
                                : graph.grouped_merge_by<KeyOf, ReceivedOf>(
                                      node.name, options, ports,
                                      TradeGroup(node.group_by, *context.names), node.placement);
                   });
}

std::unique_ptr<detail::Junction<Trade>> make_timed_merge(const MergeNode& node,
                                                          const RecordContext& context) {
  using Junction = std::unique_ptr<detail::Junction<Trade>>;
  return with_keys(
      node, context, node.options.max_hold.has_value(),
      [&]<auto KeyOf, auto ReceivedOf>(const MergeOptions& options) -> Junction {
        if (node.group_by.empty()) {
          return std::make_unique<detail::MergeJunction<Trade, KeyOf, ReceivedOf>>(options);
        }
        return std::make_unique<detail::GroupedMergeJunction<Trade, KeyOf, TradeGroup, ReceivedOf>>(
            options, TradeGroup(node.group_by, *context.names));
      });
}

std::int64_t Trade::* trade_key_of(const JobSettings& job) {
  const std::string key = feeds::folded(job.key.value_or("ts_event"));
  if ((key != "ts_event" && key != "ts_recv") ||
      job.key_type.value_or(feeds::KeyType::time) != feeds::KeyType::time) {
    throw UsageError(
        "<<key>>: trades are ordered by the time ts_event or ts_recv. To say which column holds "
        "ts_event, add ,time=COLUMN to the input.");
  }
  return key == "ts_event" ? &Trade::ts_event : &Trade::ts_recv;
}

}  // namespace tapeline::engine
