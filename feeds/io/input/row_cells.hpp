// The cells of a Row. A row of a user's table is kept as a line of CSV, which is known to be well
// formed. Any other row, such as a bar, is packed: each cell is its size and then its bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/column.hpp"

namespace tapeline::feeds {

/// Removes a field, and the comma or line feed after it, from the front of `text`. The value is a
/// view of `text`, or else of `spelling` if it had quotes.
[[nodiscard]] inline std::string_view take_csv_cell(std::string_view& text, std::string& spelling) {
  std::size_t end = 0;
  std::string_view value;
  if (text.starts_with('"')) [[unlikely]] {
    for (spelling.clear(); end < text.size() && text[end] == '"';) {
      const std::size_t close = std::min(text.find('"', end + 1), text.size());
      spelling.append(end == 0 ? 0 : 1, '"').append(text.substr(end + 1, close - end - 1));
      end = close + 1;
    }
    value = spelling;
  } else {
    while (end < text.size() && text[end] != ',' && text[end] != '\n') {
      ++end;
    }
    value = text.substr(0, end);
  }
  text.remove_prefix(std::min(end + 1, text.size()));
  return value;
}

using CellSize = std::uint32_t;

inline void pack_cell(std::string& row, std::string_view cell) {
  const auto size =
      std::bit_cast<std::array<char, sizeof(CellSize)>>(static_cast<CellSize>(cell.size()));
  row.append(size.data(), size.size()).append(cell);
}

/// Removes the next cell from the front of a row whose columns are like this one.
[[nodiscard]] inline std::string_view take_cell(std::string_view& text, Column::Type type,
                                                std::string& spelling) {
  if (type == Column::Type::as_typed) {
    return take_csv_cell(text, spelling);
  }
  const std::string_view cell = text.substr(sizeof(CellSize), wire::little<CellSize>(text, 0));
  text.remove_prefix(sizeof(CellSize) + cell.size());
  return cell;
}

}  // namespace tapeline::feeds
