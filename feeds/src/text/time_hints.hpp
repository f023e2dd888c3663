#pragma once

// What a column's name or value suggests that it holds. Hints can refuse a key, never read one.

#include <cstdint>
#include <optional>
#include <string_view>

namespace tapeline::feeds {

/// "TIME_M", "Time (ET)", "msOfDay" and the like.
[[nodiscard]] bool named_as_time(std::string_view name);
/// "date", "trade_date", "TradingDay" and the like.
[[nodiscard]] bool named_as_date(std::string_view name);

/// Days since 1970, if the value is a date with no time: 2026-03-09 or 20260309.
[[nodiscard]] std::optional<std::int64_t> day_of_date(std::string_view value);
/// Days since 1970, if the value is an integer that is a date and time: epoch or 20260309093000.
[[nodiscard]] std::optional<std::int64_t> day_of_integer_time(std::string_view value);
/// 20260309, alone or followed by hhmm, hhmmss or hhmmssfff.
[[nodiscard]] bool is_calendar_number(std::string_view value);
/// 2026-03-09, 20260309, 03/09/2026 and the like.
[[nodiscard]] bool written_as_date(std::string_view value);
/// Whether it has a part such as 9:30.
[[nodiscard]] bool written_with_clock(std::string_view value);

}  // namespace tapeline::feeds
