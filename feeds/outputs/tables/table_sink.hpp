#pragma once

// Sinks that write records to any number of TableWriters. They may block, so they belong on a cold
// thread. They call begin() when opened and finish() at the end; committing is the caller's choice.
//
// Their counters are `rows_written` and `batches`, and at the end `digest`: the hash of every
// record as a line of CSV, in order, whatever the outputs' styles. The header is not a record, and
// is left out.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tapeline/core/batch_options.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/input/row.hpp"
#include "feeds/io/input/status_board.hpp"
#include "feeds/outputs/tables/table_output.hpp"

namespace tapeline::feeds {

/// What the sinks of a replay's loops share. None of them finishes the outputs.
struct SinkSeries {
  Digest digest;
  bool has_begun = false;
};

struct SinkSetup {
  std::vector<TableWriter*> outputs{};  ///< They must outlive the sink.
  std::vector<std::string> inputs{};    ///< Their names, by number.
  /// The name of a last column, which holds the name of each record's input.
  std::optional<std::string> source_column{};
  std::vector<ByteSink*> tapes{};  ///< For trades alone. They too must outlive the sink.
  /// With none set, a batch is 128 KiB or 1 ms old. No batch grows past 64 MiB.
  BatchOptions batch{};
  StatusBoard* statuses = nullptr;  ///< For the tapes.
  /// If the sink is one of several that write to these outputs in turn.
  SinkSeries* series = nullptr;
};

[[nodiscard]] std::vector<Column> columns_as_typed(std::span<const std::string> names);

[[nodiscard]] std::unique_ptr<Sink<Row>> make_row_sink(SinkSetup setup,
                                                       std::vector<Column> columns);
/// `names` must outlive the sink.
[[nodiscard]] std::unique_ptr<Sink<Trade>> make_trade_sink(SinkSetup setup, const NameTable& names);

}  // namespace tapeline::feeds
