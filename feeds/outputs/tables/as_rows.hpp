#pragma once

// Bars and rejected records as Rows, so that a job can filter, dispatch and write them like a
// table.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <tapeline/core/bar.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/io/input/row.hpp"
#include "feeds/outputs/tables/table_output.hpp"

namespace tapeline::feeds {

[[nodiscard]] std::vector<Column> bar_columns();
/// A row's key is its bar's time, and its long key the symbol.
[[nodiscard]] std::unique_ptr<Operator<Bar, Row>> make_bar_rows();

/// These have reject_columns(). `inputs` are their names, by number.
[[nodiscard]] std::unique_ptr<Operator<Rejected<Trade>, Row>> make_rejected_rows(
    std::vector<std::string> inputs, const NameTable& names);
[[nodiscard]] std::unique_ptr<Operator<Rejected<Row>, Row>> make_rejected_rows(
    std::vector<std::string> inputs);

}  // namespace tapeline::feeds
