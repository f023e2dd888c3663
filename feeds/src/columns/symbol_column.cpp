#include <fmt/core.h>

#include <tapeline/feeds/detail/columns/symbol_column.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>

#include "columns/vocabulary.hpp"

namespace tapeline::feeds {

SymbolColumn::SymbolColumn(const TextTable& table, bool required)
    : table_(&table),
      column_(find_column(table.head(), Role::symbol, table.options().symbol, "symbol")) {
  const Header& header = table.head().header;
  if (!column_ && required) {
    throw line_error(header.input, header.line,
                     fmt::format("it is not clear which column could be the symbol: {}. Add "
                                 ",symbol=COLUMN to the input.",
                                 header.listed()));
  }
  const std::vector<std::size_t> suffixes = columns_for(table.head(), Role::suffix);
  if (column_ && !suffixes.empty() && folded(header.names[*column_]).ends_with("root")) {
    suffix_ = suffixes.front();
  }
}

std::string_view SymbolColumn::read() {
  const std::string_view root = column_ ? trimmed(table_->value(*column_)) : std::string_view();
  const std::string_view suffix = suffix_ ? trimmed(table_->value(*suffix_)) : std::string_view();
  return suffix.empty() ? root : joined_.assign(root).append(".").append(suffix);
}

}  // namespace tapeline::feeds
