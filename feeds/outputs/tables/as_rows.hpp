// Bars and rejected records as Rows, so that a job can filter, dispatch and write them like a
// table.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <tapeline/core/bar.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/rejected.hpp>

#include "feeds/outputs/sink/record_writer.hpp"

namespace tapeline::feeds {

[[nodiscard]] std::vector<Column> bar_columns();
/// A row's key is its bar's time, and its long key the symbol.
[[nodiscard]] std::unique_ptr<Operator<Bar, Row>> make_bar_rows();

/// `input`, `line`, `reason` and `record`.
[[nodiscard]] std::vector<Column> reject_columns();
/// The packed cells of those columns. A `line` of 0 is unknown. Bytes that are not UTF-8 are
/// spelled
/// \xNN.
[[nodiscard]] std::string reject_cells(std::string_view input, std::uint64_t line,
                                       std::string_view reason, std::string_view record);

/// These give rows of reject_columns(), whose `record` is the rejected one as a line of CSV. The
/// schema is that of the rejected records.
[[nodiscard]] std::unique_ptr<Operator<Rejected<Trade>, Row>> make_rejected_trades(
    RecordSchema schema);
[[nodiscard]] std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_rows(
    const RecordSchema& schema);
/// A packet's `record` is what `bytes_of` gives, in hexadecimal.
[[nodiscard]] std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_packets(
    const RecordSchema& schema, std::string_view (*bytes_of)(const Row&));

}  // namespace tapeline::feeds
