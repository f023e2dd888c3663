#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <tapeline/core/trade.hpp>
#include <tapeline/feeds/detail/columns/symbol_column.hpp>
#include <tapeline/feeds/detail/columns/time_column.hpp>
#include <tapeline/feeds/detail/text/table_reader.hpp>
#include <tapeline/feeds/detail/trades/trade_schema.hpp>

namespace tapeline::feeds {

/// The column of a table that holds `ts_event`. The table must still have its sample.
[[nodiscard]] TimeColumn event_times(TextTable& table);

/// Reads a table as trades. A value that a trade cannot hold exactly makes a bad row.
class TradeReader final : public TableReader<Trade> {
 public:
  /// The schema must outlive the reader.
  TradeReader(TextTable& table, std::uint32_t input, const TradeSchema& schema) noexcept
      : TableReader(table), input_(input), schema_(&schema) {}

  /// The line of one of the last few thousand trades, which count from 1.
  [[nodiscard]] std::uint64_t line_of(std::uint64_t number) const noexcept;

 private:
  struct Detail {
    std::size_t which = 0;  // In trade_details.
    std::size_t column = 0;
  };
  /// From this trade on, each is on the next line.
  struct LineRun {
    std::uint64_t number = 0;
    std::uint64_t line = 0;
  };

  void find_columns() override;
  void find_times();
  void find_details();
  void note_unused_columns();

  std::size_t take(std::span<Trade> trades) override;
  bool take_row(Trade& trade);
  bool is_a_trade();
  bool read_times(Trade& trade);
  bool read_amounts(Trade& trade);
  bool read_details(Trade& trade);
  void read_names(Trade& trade, std::string_view symbol);
  void remember_line();

  std::uint32_t input_;
  const TradeSchema* schema_;
  std::optional<TimeColumn> event_;
  std::optional<TimeColumn> received_;
  std::optional<SymbolColumn> symbols_;
  std::size_t price_ = 0;
  unsigned price_places_ = 9;
  std::optional<std::size_t> size_;
  std::optional<std::size_t> venue_;
  std::optional<std::size_t> conditions_;
  std::optional<std::size_t> event_type_;
  bool is_databento_ = false;
  std::vector<Detail> details_;

  // So that the name table's lock is taken once for each name.
  std::string name_;
  std::unordered_map<std::string, std::uint32_t> known_instruments_;
  std::unordered_map<std::string, std::uint16_t> known_conditions_;
  std::deque<LineRun> lines_;
};

}  // namespace tapeline::feeds
