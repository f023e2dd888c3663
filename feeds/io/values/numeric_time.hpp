#pragma once

// Times that are written as numbers.

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/values/numeral.hpp"
#include "feeds/io/values/reading.hpp"

namespace tapeline::feeds::values {

/// November 1985 to June 2128, in nanoseconds. A number falls between them in one unit at most.
inline constexpr std::int64_t window_start = 500'000'000 * nanos_per_second;
inline constexpr std::int64_t window_end = 5'000'000'000 * nanos_per_second;

/// The unit in which this whole number is a likely epoch time, as the power of ten of its
/// nanoseconds: 9 for seconds.
[[nodiscard]] std::optional<unsigned> window_of(std::int64_t whole) noexcept;

/// As scan_numeral(), but a number that reads only with the other mark is taken too: a file with
/// decimal commas often keeps the point in its times.
[[nodiscard]] Numeral scan_time_numeral(std::string_view text, DecimalMark mark) noexcept;

/// Whether a large number has an exponent in place of its last digits, as 1.7E+18 has.
[[nodiscard]] bool lacks_digits(const Numeral& numeral) noexcept;

/// Nanoseconds since midnight, from HHMMSS times 10^9 plus the nanoseconds.
[[nodiscard]] Reading unpack_time_of_day(std::int64_t packed) noexcept;

/// Days since 1970, if the text is calendar digits that name a real date and time.
[[nodiscard]] std::optional<std::int64_t> day_of_calendar_digits(std::string_view text) noexcept;

/// Whether it is as large as the days that a spreadsheet has counted, from 1954 to 2064.
[[nodiscard]] bool could_be_serial_date(std::string_view text) noexcept;

}  // namespace tapeline::feeds::values
