#pragma once

#include <tapeline/core/tables/table.hpp>

#include "arrow_abi.hpp"

namespace tapeline::python {

/// Takes over a record batch that has these columns. Neither of the two copies any values.
[[nodiscard]] RowBatch import_batch(const Schema& schema, ArrowArray& array);
[[nodiscard]] ArrowArray export_batch(const Schema& schema, const RowBatch& batch);

}  // namespace tapeline::python
