#include "feeds/text/columns/symbol_column.hpp"

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/vocabulary.hpp"

namespace tapeline::feeds {
namespace {

std::optional<std::size_t> find_symbols(const TextTable& table) {
  const TableOptions& options = table.options();
  if (options.symbol) {
    return table.head().header.find(*options.symbol,
                                    "instrument= the symbol of every row, or symbol=");
  }
  return options.instrument ? std::nullopt : find_column(table.head(), Role::symbol, {}, "symbol");
}

}  // namespace

SymbolColumn::SymbolColumn(const TextTable& table, bool required)
    : table_(&table),
      column_(find_symbols(table)),
      joined_(table.options().instrument.value_or("")) {
  const Header& header = table.head().header;
  if (!column_ && !table.options().instrument && required) {
    throw line_error(header.input, header.line,
                     fmt::format("it is not clear which column could be the symbol: {}. Add "
                                 ",symbol=COLUMN or ,instrument=NAME to the input.",
                                 header.listed()));
  }
  const std::vector<std::size_t> suffixes = columns_for(table.head(), Role::suffix);
  if (column_ && !suffixes.empty() && folded(header.names[*column_]).ends_with("root")) {
    suffix_ = suffixes.front();
  }
}

std::string_view SymbolColumn::read() {
  const std::string_view root =
      column_ ? trimmed(table_->value(*column_)) : std::string_view(joined_);
  const std::string_view suffix = suffix_ ? trimmed(table_->value(*suffix_)) : std::string_view();
  return suffix.empty() ? root : joined_.assign(root).append(".").append(suffix);
}

}  // namespace tapeline::feeds
