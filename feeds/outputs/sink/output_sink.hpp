// The end of a graph: a sink that gives its records to any number of writers. It calls begin() when
// it is opened and end() after the last record, and leaves the rest to whoever commits the run.
//
// Its counters are `rows_written`, `batches`, `dropped` and `up`, which are those of its first
// writer, and at the end `digest` and `ended`. For trades, `missing_twice` is
// RecentLosses::counted_again().
#pragma once

#include <memory>
#include <vector>

#include <tapeline/core/operator.hpp>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/io/input/status_board.hpp"
#include "feeds/outputs/sink/record_writer.hpp"

namespace tapeline::feeds {

/// All that it points to must outlive the sink.
struct SinkSetup {
  /// Only the first may be one that can be down.
  std::vector<RecordWriter*> writers{};
  RecordSchema schema{};
  const Digest* digest = nullptr;  ///< That one of the writers adds to, if it is wanted.
  StatusBoard* statuses = nullptr;
};

/// `first` is offered each record before the writers are, and may be null.
[[nodiscard]] std::unique_ptr<Sink<Trade>> make_trade_sink(SinkSetup setup,
                                                           std::unique_ptr<Sink<Trade>> first = {});
[[nodiscard]] std::unique_ptr<Sink<Row>> make_row_sink(SinkSetup setup);

}  // namespace tapeline::feeds
