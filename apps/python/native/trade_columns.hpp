#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/tables/table.hpp>

namespace tapeline::python {

struct TradeStyle {
  Kinds kinds{};  ///< One of them.
  bool floats = false;
  /// The name of each input, if a last column is to hold it.
  std::optional<std::vector<std::string>> sources{};
};

/// Turns records of one kind into one batch.
class TradeColumns {
 public:
  /// The style must outlive it.
  TradeColumns(const TradeStyle& style, std::size_t expected_rows);

  [[nodiscard]] static Schema schema_of(const TradeStyle& style);

  /// `prevailing` is of use only if trades come with their quotes.
  void add(const Trade& record, const Trade& prevailing, const NameTable& names);
  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  /// Whether its text comes near what 32-bit offsets can hold.
  [[nodiscard]] bool is_full() const noexcept { return text_size_ > std::size_t{1} << 30U; }
  [[nodiscard]] RowBatch finish() &&;

 private:
  struct Cells;

  struct Text {
    ColumnBuilder<std::string, std::int32_t> values;
    bool may_be_empty = false;  // Or else an empty one is null.
  };

  const TradeStyle* style_;
  std::size_t rows_ = 0;
  std::size_t text_size_ = 0;
  // Each has its type's columns in their order. Amounts are 128-bit decimals, or else floats.
  std::vector<ColumnBuilder<std::int64_t>> times_;
  std::vector<Text> texts_;
  std::vector<ColumnBuilder<std::array<std::int64_t, 2>>> decimals_;
  std::vector<ColumnBuilder<double>> floats_;
  std::vector<ColumnBuilder<std::uint64_t>> counts_;
};

}  // namespace tapeline::python
