#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <tapeline/core/tables/table.hpp>

namespace tapeline::detail {

/// As in "'a', 'b'".
[[nodiscard]] std::string names_in(const Schema& schema);

/// What messages call the input at `index`.
[[nodiscard]] inline std::string table_name(std::size_t index) {
  return "table " + std::to_string(index + 1);
}

/// The batches of `table`, with their columns in the order of `schema`. Throws TableError, which
/// calls the two `its_name` and `schema_name`, unless they have the same names and types.
[[nodiscard]] std::vector<RowBatch> batches_in_order_of(const Schema& schema,
                                                        const std::string& schema_name,
                                                        const Table& table,
                                                        const std::string& its_name);

}  // namespace tapeline::detail
