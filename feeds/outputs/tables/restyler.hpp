#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "feeds/io/bytes/text_buffer.hpp"
#include "feeds/outputs/tables/table_output.hpp"

namespace tapeline::feeds {

/// Turns lines of CSV, as TableOutput::write() takes them, into one style of table.
/// What it returns is valid until the next call.
class Restyler {
 public:
  Restyler(std::vector<Column> columns, TableStyle style);

  /// Empty if the style has none, or there are no columns.
  [[nodiscard]] std::string_view header();
  /// `lines` itself if that is already the style. It throws std::logic_error if it has to split a
  /// line that does not fit the columns.
  [[nodiscard]] std::string_view restyle(std::string_view lines);

 private:
  std::string_view with_tabs_for_commas(std::string_view lines);
  std::string_view take_field(std::string_view& lines, char terminator);
  std::string_view take_quoted(std::string_view& lines);
  void add_cell(std::string_view value, Column::Type type, bool last);
  void add_member(std::string_view key, std::string_view value, Column::Type type, bool last);
  [[nodiscard]] bool is_iso(std::string_view value, Column::Type type) const noexcept;

  std::vector<Column> columns_;
  TableStyle style_;
  bool keeps_values_;
  std::vector<std::string> json_keys_;  // Each with the punctuation on both sides of it.
  std::string unquoted_;
  std::string guarded_;
  TextBuffer styled_;
};

}  // namespace tapeline::feeds
