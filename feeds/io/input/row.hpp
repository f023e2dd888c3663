#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>

#include "feeds/io/bytes/block_pool.hpp"

namespace tapeline::feeds {

/// One row of a text table, with its own columns. Whoever consumes it gives back its share of
/// `block`, once.
///
/// Rows sort by (key, long_key()). For times and integers, `key` is all there is. A text or a
/// decimal is a long key, and `key` then holds its first 8 bytes, so most comparisons end there.
struct Row {
  std::int64_t key = 0;
  const char* bytes = nullptr;  ///< The text, and then the long key.
  std::uint32_t size = 0;
  std::uint32_t long_key_size = 0;
  Block* block = nullptr;
  std::uint64_t line = 0;  ///< Where it starts in its input, from 1.
  std::uint32_t input = 0;
  std::uint32_t group = 0;  ///< Depends on thread timing, so it must never decide an order.

  /// Its cells in UTF-8, as row_cells.hpp describes. A table's row is in the first input's column
  /// order, is quoted only where needed, and has no line end.
  [[nodiscard]] std::string_view text() const noexcept { return {bytes, size}; }
  [[nodiscard]] std::string_view long_key() const noexcept { return {bytes + size, long_key_size}; }
};
static_assert(sizeof(Item<Row>) == cache_line);

}  // namespace tapeline::feeds

template <>
struct tapeline::RecordTraits<tapeline::feeds::Row> : DefaultRecordTraits<feeds::Row> {
  static void discard(const feeds::Row& row) noexcept { row.block->release(); }
  static void share(const feeds::Row& row, std::size_t copies) noexcept {
    row.block->share(copies);
  }
};
