#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <span>
#include <vector>

#include <tapeline/core/tables/operations.hpp>

namespace tapeline::detail {

/// One row of a list of batches.
struct Pick {
  std::uint32_t batch;
  std::uint32_t row;
};

/// Copies the picked rows into one new batch, or into several if their text would overflow it.
[[nodiscard]] std::vector<RowBatch> gather(const Schema& schema, std::span<const RowBatch> batches,
                                           std::span<const Pick> picks,
                                           std::pmr::memory_resource* memory);

/// A result is made in parts: enough to share among threads, and each worth a few huge pages.
[[nodiscard]] inline std::size_t rows_in_a_part(std::size_t all_rows) noexcept {
  return std::clamp<std::size_t>(all_rows / 8, 1U << 14U, 1U << 19U);
}

void for_each(const TableOptions& options, std::size_t count, const TableOptions::Task& task);

/// The table of what `make_part` returns for each number below `parts`.
[[nodiscard]] Table table_of_parts(
    const Schema& schema, std::size_t parts, const TableOptions& options,
    const std::function<std::vector<RowBatch>(std::size_t)>& make_part);

}  // namespace tapeline::detail
