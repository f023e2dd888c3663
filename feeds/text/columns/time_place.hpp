#pragma once

// Finds the columns that hold a table's time.

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// The column that the user named with time=, or that leaves no doubt. Otherwise it throws, and
/// `remedy` ends the message.
[[nodiscard]] std::size_t find_time(TextTable& table, std::string_view remedy);

/// The other columns that are named as a time of the row itself, from the best.
[[nodiscard]] std::vector<std::size_t> other_times(const TableHead& head, std::size_t time);

/// The column that holds each row's date, for a time of day in the column `time`. If several
/// could, it throws when the date is `needed`, and is empty otherwise.
[[nodiscard]] std::optional<std::size_t> find_date_beside(TextTable& table, std::size_t time,
                                                          bool needed);

}  // namespace tapeline::feeds
