#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// The symbols of a table. WRDS writes BRK.B as a root and a suffix, which are joined.
class SymbolColumn {
 public:
  /// The table must outlive it, and still have its sample. Throws if `required` and there is none.
  SymbolColumn(const TextTable& table, bool required);

  /// The symbol of the table's current row, valid until the next call. Empty if there is none.
  [[nodiscard]] std::string_view read();

  [[nodiscard]] std::optional<std::size_t> column() const noexcept { return column_; }
  [[nodiscard]] std::optional<std::size_t> suffix_column() const noexcept { return suffix_; }

 private:
  const TextTable* table_;
  std::optional<std::size_t> column_;
  std::optional<std::size_t> suffix_;
  std::string joined_;  // With no column, the symbol of every row.
};

}  // namespace tapeline::feeds
