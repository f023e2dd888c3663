#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <tapeline/core/trade.hpp>

#include "feeds/text/columns/symbol_column.hpp"
#include "feeds/text/trades/record_times.hpp"
#include "feeds/text/trades/trade_rows.hpp"

namespace tapeline::feeds {

class RowKinds;
class SideColumn;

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
  void find_details();
  void note_columns();

  bool read_row(Trade& trade) override;
  bool read_details(Trade& trade);

  std::optional<RecordTimes> times_;
  std::optional<SymbolColumn> symbols_;
  AmountColumns amounts_;
  std::optional<std::size_t> venue_;
  std::optional<std::size_t> conditions_;
  std::unique_ptr<RowKinds> kinds_;
  std::unique_ptr<SideColumn> sides_;
  bool is_own_ = false;  // We wrote it, so each value means just what it says.
  std::vector<Detail> details_;
};

}  // namespace tapeline::feeds
