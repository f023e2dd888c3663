#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <tapeline/core/trade.hpp>

#include "feeds/text/columns/symbol_column.hpp"
#include "feeds/text/columns/time_column.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds {

class RowKinds;
class SideColumn;

/// The column of a table that holds `ts_event`. The table must still have its sample.
[[nodiscard]] TimeColumn event_times(TextTable& table);

/// Reads any vendor's table as trades, finding its columns by their names and values.
class TradeReader final : public TradeRows {
 public:
  /// The schema must outlive the reader.
  TradeReader(TextTable& table, std::uint32_t input, const TradeSchema& schema) noexcept;
  TradeReader(const TradeReader&) = delete;
  TradeReader& operator=(const TradeReader&) = delete;
  ~TradeReader() override;

 private:
  struct Detail {
    std::size_t which = 0;  // In trade_details.
    std::size_t column = 0;
  };

  void find_columns() override;
  void find_times();
  void find_details();
  void note_columns();

  bool read_row(Trade& trade) override;
  bool read_times(Trade& trade);
  bool read_details(Trade& trade);

  std::optional<TimeColumn> event_;
  std::optional<TimeColumn> received_;
  std::optional<SymbolColumn> symbols_;
  AmountColumns amounts_;
  std::optional<std::size_t> venue_;
  std::optional<std::size_t> conditions_;
  std::unique_ptr<RowKinds> kinds_;
  std::unique_ptr<SideColumn> sides_;
  bool is_own_ = false;  // We wrote it, so each value means just what it says.
  bool zero_is_no_time_ = false;
  std::vector<Detail> details_;
};

}  // namespace tapeline::feeds
