#pragma once

// What an operator needs to know about the records that it is given, and the operators that follow
// from that. Mergers are slow to compile, so each kind is compiled once.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tapeline/core/detail/junction.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/engine/job_settings.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/pinning/graph.hpp>

#include "feeds/io/input/row.hpp"
#include "feeds/io/input/status_board.hpp"
#include "feeds/outputs/sink/record_writer.hpp"
#include "feeds/text/expressions/expression.hpp"
#include "feeds/text/rows/key_plan.hpp"
#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::feeds {
class Resumption;
}  // namespace tapeline::feeds

namespace tapeline::engine {

struct RecordContext {
  feeds::KeyPlan keys{.type = feeds::KeyType::time, .unit = 1};
  feeds::TimeLiteral read_time{};
  std::vector<std::string> input_names{};
  /// For trades.
  NameTable* names = nullptr;
  std::int64_t Trade::* trade_key = &Trade::ts_event;
  Kinds kinds{};
  std::optional<std::int64_t> from{};  ///< The first key that is wanted.
  /// Holds run from ts_recv, and so the graph must run on the clock of utc_now().
  bool is_on_receive_clock = false;
  bool is_recording = false;  ///< The run is live or a replay, so its outputs get every status.
  feeds::StatusBoard* statuses = nullptr;  ///< Null unless it is live.
  bool has_statuses_in_place = false;      ///< The board is then only for those who watch.
  /// Those of a replay that merges, until the pacer gives each its place.
  feeds::StatusBoard* unpaced_statuses = nullptr;
  const feeds::Resumption* resumption = nullptr;  ///< Null unless the run resumes.
  /// For rows.
  feeds::RowFields fields{};
  bool is_cheap_to_read = false;  ///< Its writer then gets a core before its readers get a second.
  /// For packets.
  const feeds::InterfaceTable* interfaces = nullptr;
  std::optional<std::int64_t> send_from{};  ///< Earlier ones are read only for a re-request server.

  /// Where an output gets the statuses that are not among its records. It may be null.
  [[nodiscard]] feeds::StatusBoard* statuses_beside() const noexcept {
    return has_statuses_in_place ? nullptr : statuses;
  }
  [[nodiscard]] feeds::RecordSchema schema() const {
    return {.names = names,
            .columns = fields.columns,
            .inputs = input_names,
            .is_recording = is_recording,
            .kinds = kinds};
  }
};

/// For checking a job before any input is opened: any column, and any time, may be right.
[[nodiscard]] inline RecordContext context_for_checking(NameTable& names, Kinds kinds) {
  return {.read_time = [](std::string_view /*text*/) { return std::int64_t{0}; },
          .names = &names,
          .kinds = kinds,
          .fields = {.any_name = true}};
}

/// Throws UsageError, which begins with `place`.
template <class T>
[[nodiscard]] feeds::Expression<T> compile(const RecordContext& context, std::string_view place,
                                           std::string_view text, feeds::Want want) {
  try {
    if constexpr (std::is_same_v<T, Trade>) {
      // A dispatcher is not shown the control records.
      Kinds kinds = context.kinds;
      kinds.prevailing = kinds.prevailing && want == feeds::Want::condition;
      return feeds::trade_expression(text, want, *context.names, context.read_time, kinds);
    } else {
      return feeds::row_expression(text, want, context.fields, context.read_time);
    }
  } catch (const feeds::ExpressionError& error) {
    throw UsageError(std::string(place) + ": " + error.what());
  } catch (const UsageError& error) {
    throw UsageError(std::string(place) + ": " + error.diagnostic().unworded());
  }
}

struct MergeNode {
  std::string name;
  MergeOptions options{};
  std::vector<std::string> group_by{};  ///< Rows were put in these groups when they were read.
  NodeOptions placement{};
};

[[nodiscard]] Stream<Trade> add_merge(Graph& graph, const MergeNode& node,
                                      const RecordContext& context,
                                      const std::vector<Stream<Trade>>& ports);
[[nodiscard]] Stream<feeds::Row> add_merge(Graph& graph, const MergeNode& node,
                                           const RecordContext& context,
                                           const std::vector<Stream<feeds::Row>>& ports);
/// The same merge of trades, for a node that runs it on the clock of their receive times.
[[nodiscard]] std::unique_ptr<detail::Junction<Trade>> make_timed_merge(
    const MergeNode& node, const RecordContext& context);

/// The time that trades are ordered by, from `key` and `key_type`. Throws UsageError.
[[nodiscard]] std::int64_t Trade::* trade_key_of(const JobSettings& job);

}  // namespace tapeline::engine
