#pragma once

// Finds the separator and the header among the first lines of a table.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/table/csv_record.hpp"
#include "feeds/text/table/table_options.hpp"

namespace tapeline::feeds {

struct Layout {
  Dialect dialect;
  /// Where the header begins, or the first row if there is no header. Above it are titles.
  std::size_t begin = 0;
  std::uint64_t lines_before = 0;
  bool has_header = true;
};

struct LayoutGuess {
  /// Empty if no line can be the header.
  std::optional<Layout> layout;
  /// More text would not change it.
  bool final = false;
  /// There is a row that bears it out.
  bool likely = false;
};

/// `text` begins with a line that is not blank. If `header_is_first`, that is the header.
[[nodiscard]] LayoutGuess guess_layout(std::string_view text, bool last,
                                       const TableOptions& options, bool header_is_first);

/// Whether a row has these many columns, give or take empty fields at the end of either.
[[nodiscard]] bool is_as_wide(const std::vector<std::string>& row,
                              const std::vector<std::string>& names);

}  // namespace tapeline::feeds
