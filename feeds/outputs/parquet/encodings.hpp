// Parquet's encodings of a page's values. Each put_ function appends to `page`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "feeds/io/bytes/text_buffer.hpp"

namespace tapeline::feeds::parquet {

[[nodiscard]] constexpr std::uint64_t zigzag(std::int64_t value) noexcept {
  return (static_cast<std::uint64_t>(value) << 1U) ^ (value < 0 ? ~std::uint64_t{0} : 0);
}
void append_varint(std::string& out, std::uint64_t value);

/// The definition levels of a flat column, which say that the rows in `nulls` have no value.
void put_levels(TextBuffer& page, std::size_t rows, std::span<const std::uint32_t> nulls);

/// DELTA_BINARY_PACKED, of one value or more. Differences wrap around, so any values will do.
void put_deltas(TextBuffer& page, std::span<const std::int64_t> values);

/// The bits that put_indices() takes for each index into a dictionary of this many entries.
[[nodiscard]] unsigned index_width(std::size_t entries) noexcept;
/// RLE_DICTIONARY.
void put_indices(TextBuffer& page, std::span<const std::uint32_t> indices, std::size_t entries);

}  // namespace tapeline::feeds::parquet
