#pragma once

// What the name of a column or of a file says about the times in it.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/feeds/detail/text/text_table.hpp>

namespace tapeline::feeds {

/// The zone that the user gave, or else the one in a name such as "Time (ET)", with a note.
[[nodiscard]] Zone zone_of(TextTable& table, const std::string& name);

/// From a name such as msOfDay, since such numbers could as well be hours, minutes and seconds.
[[nodiscard]] std::optional<std::int64_t> unit_since_midnight(std::string_view name);

/// The one date in a name such as trades_20260309.csv or IBM-2026-03-09.csv.
[[nodiscard]] std::optional<std::chrono::sys_days> date_in_name(const std::string& path);

}  // namespace tapeline::feeds
