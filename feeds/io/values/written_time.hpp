#pragma once

// The grammar of dates and times, apart from what a column or a zone makes of them.

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/values/reading.hpp"
#include "feeds/io/values/scanner.hpp"
#include "feeds/io/values/written_date.hpp"

namespace tapeline::feeds::values {

/// A time of day and what it says of its zone. The views are of its text.
struct WrittenClock {
  Reading since_midnight{};
  std::optional<int> offset{};      ///< Seconds ahead of UTC.
  std::string_view abbreviation{};  ///< Such as EST, which only a zone can give a meaning.
  std::string_view within_hour{};   ///< The MM:SS.fff of HH:MM:SS.fff. Empty if there is no colon.
  std::string_view zone{};          ///< Such as US/Eastern, which may or may not exist.
};

/// It has neither part if the text is not spelled as a time.
struct WrittenTime {
  std::optional<WrittenDate> date{};
  std::optional<WrittenClock> clock{};
};

/// `text` has no spaces around it.
[[nodiscard]] WrittenTime scan_time(std::string_view text) noexcept;

/// YYYYMMDD from 1900 to 2099, then perhaps HHMM, SS and a fraction, with nothing between them.
[[nodiscard]] WrittenTime scan_calendar_digits(std::string_view text) noexcept;

/// The date of a text that holds one and no more, save perhaps a time of day.
[[nodiscard]] WrittenTime scan_date_cell(std::string_view text) noexcept;

/// Takes +05:30, +0530 or +05, as seconds ahead of UTC.
[[nodiscard]] std::optional<int> take_offset(Scanner& scanner) noexcept;

/// Nanoseconds since midnight.
[[nodiscard]] constexpr Reading clock_reading(std::int64_t hour, std::int64_t minute,
                                              std::int64_t second, std::int64_t nanos) noexcept {
  if (hour > 23 || minute > 59 || second > 60) {
    return {.cause = Cause::no_such_clock};
  }
  if (second == 60) {
    // In a zone, the last minute of the UTC day may end any quarter of an hour.
    return {.cause = minute % 15 == 14 ? Cause::leap_second : Cause::no_such_clock};
  }
  return {.value = (hour * 3600 + minute * 60 + second) * nanos_per_second + nanos};
}

}  // namespace tapeline::feeds::values
