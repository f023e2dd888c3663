#pragma once

#include <cstdint>
#include <string_view>

#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>
#include <tapeline/feeds/detail/bytes/block_pool.hpp>

namespace tapeline::feeds {

/// One row of a text table, with its own columns. Whoever consumes it gives back its share of
/// `block`, once.
struct Row {
  std::int64_t key = 0;
  /// The row as CSV with no line end: in the first input's column order, quoted only where needed.
  std::string_view text;
  Block* block = nullptr;
  std::uint64_t line = 0;  ///< Where it starts in its input, from 1.
  std::uint32_t input = 0;
  std::uint32_t group = 0;  ///< Depends on thread timing, so it must never decide an order.
};
static_assert(sizeof(Item<Row>) == cache_line);

}  // namespace tapeline::feeds

template <>
struct tapeline::RecordTraits<tapeline::feeds::Row> : DefaultRecordTraits<feeds::Row> {
  static void discard(const feeds::Row& row) noexcept { row.block->release(); }
};
