#pragma once

// How one value is spelled in each kind of table. Each put_ function returns the end of what it
// wrote.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/outputs/tables/table_syntax.hpp"

namespace tapeline::feeds {

/// Enough for any spelling of a value of this size. JSON takes six bytes for a control character.
[[nodiscard]] constexpr std::size_t spelling_room(std::size_t size) noexcept {
  return 6 * size + 48;
}

/// With quotes only if it holds the separator, a quote or a line break.
char* put_delimited(char* out, std::string_view value, char separator) noexcept;
char* put_json_string(char* out, std::string_view value) noexcept;
/// As 2026-03-09T13:30:00.000000000Z.
char* put_iso_time(char* out, std::int64_t nanoseconds) noexcept;

/// The columns' names in UTF-8, in which repeats become name.1, name.2 and so on.
[[nodiscard]] std::vector<std::string> distinct_names(const std::vector<Column>& columns,
                                                      bool ignores_case);

/// Whether a spreadsheet might evaluate a cell that holds `value`.
[[nodiscard]] bool starts_like_formula(std::string_view value) noexcept;
/// Whether it is no more than a sign, digits with points or commas, and an exponent.
[[nodiscard]] bool is_plain_number(std::string_view value) noexcept;

}  // namespace tapeline::feeds
