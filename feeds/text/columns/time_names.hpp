#pragma once

// What the name of a column or of a file says about the times in it.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// The zone that the user gave, or else the one in a name such as "Time (ET)", with a note.
[[nodiscard]] std::optional<Zone> zone_of(TextTable& table, const std::string& name);

/// Whether it has a word such as CT or IST, which stands for a zone but not surely for which.
[[nodiscard]] bool hints_at_a_zone(std::string_view name);

/// The nanoseconds in one unit of a column such as Milliseconds, which holds a part of a second.
[[nodiscard]] std::optional<std::int64_t> unit_of_fraction(std::string_view name);

/// From a name such as msOfDay, since such numbers could as well be hours, minutes and seconds.
[[nodiscard]] std::optional<std::int64_t> unit_since_midnight(std::string_view name);

/// The one date in a name such as trades_20260309.csv or IBM-2026-03-09.csv.
[[nodiscard]] std::optional<std::chrono::sys_days> date_in_name(const std::string& path);

}  // namespace tapeline::feeds
