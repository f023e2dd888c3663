#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/tables/table.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::python {

struct TradeStyle {
  bool floats = false;
  /// The name of each input, if a last column is to hold it.
  std::optional<std::vector<std::string>> sources{};
};

/// Turns trades into one batch, whose columns are those of `schema_of` in _tape.py.
class TradeColumns {
 public:
  /// The style must outlive it.
  TradeColumns(const TradeStyle& style, std::size_t expected_rows);

  [[nodiscard]] static Schema schema_of(const TradeStyle& style);

  void add(const Trade& trade, const NameTable& names);
  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  /// Whether its text comes near what 32-bit offsets can hold.
  [[nodiscard]] bool is_full() const noexcept { return text_size_ > std::size_t{1} << 30U; }
  [[nodiscard]] RowBatch finish() &&;

 private:
  using Text = ColumnBuilder<std::string, std::int32_t>;

  /// A price or a size, as a 128-bit decimal or as a float.
  template <std::int64_t Scale>
  class Amount {
   public:
    Amount(bool floats, std::size_t rows)
        : floats_(floats), exact_(floats ? 0 : rows), nearest_(floats ? rows : 0) {}
    void add_if(bool is_known, std::int64_t units);
    [[nodiscard]] Column finish() && {
      return floats_ ? std::move(nearest_).finish() : std::move(exact_).finish();
    }

   private:
    bool floats_;
    ColumnBuilder<std::array<std::int64_t, 2>> exact_;
    ColumnBuilder<double> nearest_;
  };

  const TradeStyle* style_;
  std::size_t rows_ = 0;
  std::size_t text_size_ = 0;
  ColumnBuilder<std::int64_t> ts_event_, ts_recv_;
  Text venue_, symbol_;
  Amount<Trade::price_scale> price_;
  Amount<Trade::size_scale> size_;
  Text side_, kind_;
  ColumnBuilder<std::uint64_t> trade_id_, seq_;
  Text conditions_, flags_, source_;
};

}  // namespace tapeline::python
