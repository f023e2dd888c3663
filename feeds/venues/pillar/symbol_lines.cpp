// The delimited form of NYSE's symbol file. NYSE writes bars and no header; a spreadsheet may have
// changed the one and added the other.

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "feeds/text/table/csv_record.hpp"
#include "feeds/venues/pillar/symbol_list.hpp"

namespace tapeline::feeds::pillar {
namespace {

using Fields = std::span<const std::string_view>;
/// By SymbolField.
using Columns = std::array<std::optional<std::size_t>, SymbolField::count>;

constexpr Columns published_columns{0, 2, 7, 8, 3};

char commonest_separator(std::string_view line) {
  return std::ranges::max(std::string_view("|\t;,"), {},
                          [&](char separator) { return std::ranges::count(line, separator); });
}

bool is_header(Fields fields) {
  const auto is_number = [](std::string_view field) {
    field = trimmed(field);
    return !field.empty() && field.front() >= '0' && field.front() <= '9';
  };
  return std::ranges::none_of(fields, is_number) &&
         std::ranges::any_of(
             fields, [](std::string_view field) { return symbol_field_named(field).has_value(); });
}

/// A header that names all that is needed says where it is. Any other is only a caption.
Columns columns_under(Fields header) {
  Columns columns;
  for (std::size_t column = 0; column < header.size(); ++column) {
    const std::optional<std::size_t> field = symbol_field_named(header[column]);
    // Of two, the longer name is the more exact: SymbolIndex, and not a table's own index.
    if (field && (!columns[*field] || header[column].size() > header[*columns[*field]].size())) {
      columns[*field] = column;
    }
  }
  const bool is_enough = columns[SymbolField::symbol] && columns[SymbolField::index] &&
                         columns[SymbolField::price_scale];
  return is_enough ? columns : published_columns;
}

void add_entry(Fields fields, const Columns& columns, std::uint64_t line, SymbolList& list) {
  const std::size_t needed = *std::ranges::max(columns) + 1;
  if (fields.size() < needed) {
    list.refuse(
        line, fmt::format("a symbol needs {} fields, but this line has {}", needed, fields.size()));
  }
  SymbolEntry entry;
  for (std::size_t field = 0; field < entry.size(); ++field) {
    entry[field] = columns[field] ? fields[*columns[field]] : "";
  }
  list.add(entry, line);
}

}  // namespace

void read_symbol_lines(std::string_view text, SymbolList& list) {
  Columns columns = published_columns;
  CsvRecord record;
  std::string cell;
  for (std::uint64_t line = 1; !text.empty(); ++line) {
    const std::string_view written = text.substr(0, first_line_stride(text, /*last=*/true));
    text.remove_prefix(written.size());
    const auto split = [&](std::string_view row) {
      const Dialect dialect{commonest_separator(row), /*padded=*/true};
      if (record.parse(row, dialect, /*last=*/true) != CsvRecord::Outcome::complete) {
        list.refuse(line, "a quote is not closed, or is followed by more text");
      }
    };
    // Files that were joined have a mark each. Excel names its separator on a line of its own.
    const std::string_view row = without_byte_order_mark(written);
    if (row.find_first_not_of(" \t\r\n") == std::string_view::npos || row.starts_with("sep=")) {
      continue;
    }
    split(row);
    if (record.blank()) {
      continue;
    }
    if (record.fields().size() == 1) {  // A spreadsheet kept the whole line in one quoted cell.
      cell = record.fields().front();
      split(cell);
    }
    if (is_header(record.fields())) {
      columns = columns_under(record.fields());
    } else {
      add_entry(record.fields(), columns, line, list);
    }
  }
}

}  // namespace tapeline::feeds::pillar
