#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/cells.hpp>

#include "feeds/outputs/parquet/dictionary.hpp"

namespace tapeline::feeds::parquet {

struct Field {
  std::string name;
  CellType type = CellType::text;
  bool is_float = false;  ///< A price or a size whose numbers are the bits of doubles.
  bool is_naive = false;  ///< A time that is not marked as UTC.

  [[nodiscard]] bool is_decimal() const noexcept {
    return (type == CellType::price || type == CellType::size) && !is_float;
  }
  /// Of a decimal.
  [[nodiscard]] unsigned places() const noexcept { return type == CellType::price ? 9 : 6; }
};

/// An int64 has up to 19 digits. Parquet's INT64 may hold only 18, so a decimal takes 9 bytes.
inline constexpr int decimal_precision = 19;
inline constexpr std::size_t decimal_size = 9;

/// The values of one column in one row group: numbers, or texts as indices into their dictionary.
struct ColumnValues {
  void add_null() {
    nulls.push_back(static_cast<std::uint32_t>(nulls.size() + numbers.size() + indices.size()));
  }
  void add_number(std::int64_t number, bool is_known) {
    is_known ? numbers.push_back(number) : add_null();
  }
  void add_text(std::string_view text) { indices.push_back(texts.index_of(text)); }

  void clear() noexcept {
    nulls.clear();
    numbers.clear();
    indices.clear();
    texts.clear();
  }

  std::vector<std::uint32_t> nulls;  ///< Their rows.
  std::vector<std::int64_t> numbers;
  std::vector<std::uint32_t> indices;
  Dictionary texts;
};

/// Rows that wait to be encoded.
struct RowGroup {
  /// Enough for dictionaries to pay, and for a reader to have work for each of its threads.
  static constexpr std::size_t most_rows = std::size_t{1} << 17U;

  void clear() noexcept {
    rows = 0;
    for (ColumnValues& column : columns) {
      column.clear();
    }
  }

  std::vector<ColumnValues> columns{};
  std::size_t rows = 0;
};

}  // namespace tapeline::feeds::parquet
