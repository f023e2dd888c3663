#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/bytes/text_buffer.hpp"
#include "feeds/outputs/sink/record_writer.hpp"
#include "feeds/outputs/tables/trade_cells.hpp"

namespace tapeline::feeds {

enum class TableFormat : std::uint8_t { csv, tsv, jsonl };

struct TableStyle {
  TableFormat format = TableFormat::csv;
  bool spreadsheet = false;  ///< Text that begins with = + - @ is kept from being a formula.
  bool iso_times = false;

  friend bool operator==(const TableStyle&, const TableStyle&) = default;
};

/// Spells records as lines of text, in one style.
class TableSyntax {
 public:
  /// The schema's names must outlive it.
  TableSyntax(const RecordSchema& schema, TableStyle style);

  /// Empty if the style has none, or there are no columns.
  [[nodiscard]] std::string header() const;

  /// These add a line for each record until `text` has `full_size` bytes, and return how many
  /// records they took. That is at least one.
  std::size_t put(Trades trades, TextBuffer& text, std::size_t full_size);
  std::size_t put(Rows rows, TextBuffer& text, std::size_t full_size);
  /// As RecordWriter's.
  void prevail(const Trade& record) noexcept { prevailing_ = record; }

 private:
  template <bool is_json, bool are_trades_alone>
  std::size_t put_trades(Trades trades, TextBuffer& text, std::size_t full_size);
  std::size_t copy_rows(Rows rows, TextBuffer& text, std::size_t full_size) const;
  void put_cells(const Row& row, TextBuffer& text);
  [[nodiscard]] std::string_view ending(std::uint32_t input) const noexcept {
    return endings_[endings_.size() > 1 ? input : 0];
  }

  TableStyle style_;
  Kinds kinds_;
  Trade prevailing_{};
  std::vector<Column> columns_;
  std::size_t own_columns_;
  /// By column: what comes before its value. In JSON that holds its name.
  std::vector<std::string> prefixes_;
  std::vector<ShortText> trade_prefixes_;  ///< The same, for the columns of a trade.
  /// What follows a record's own cells: the end of the line, or by input its source and that.
  std::vector<std::string> endings_;
  std::size_t room_beyond_values_ = 0;
  std::optional<NameSpeller> names_;
  std::string unquoted_;
};

}  // namespace tapeline::feeds
