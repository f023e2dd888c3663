#pragma once

// What a sample shows of how a column writes its times.

#include <cstdint>
#include <optional>

#include "feeds/io/values/date_resolver.hpp"
#include "feeds/io/values/time_reader.hpp"

namespace tapeline::feeds::values {

enum class Layout : std::uint8_t {
  unknown,
  stamps,           ///< 2026-03-09T13:30:00, or a date alone.
  clocks,           ///< 13:30:00.
  calendar_digits,  ///< 20260309133000.
  epoch,
  count,
  since_midnight,   ///< 48600.25, in the user's unit.
  packed_clocks,    ///< 133000250.
  unclear_clocks,   ///< Numbers beside a date that could be in either of the last two, or epoch.
  epoch_or_digits,  ///< 2026030913: an hour in 2026, or a second in 2034.
};

struct TimeStyle {
  Layout layout = Layout::unknown;
  /// A number times 10^places is nanoseconds, or for packed clocks HHMMSS and nine more digits.
  unsigned places = 0;
  /// Most numbers have all their digits, so the writer does not round them.
  bool full_digits = false;
  /// The day that a library put before each time of day, such as 1900-01-01.
  std::optional<std::int64_t> filler_day{};
};

/// `dates` has learnt from the dates beside the times.
[[nodiscard]] TimeStyle learn_style(const TimeSample& sample, const TimeHints& hints,
                                    const DateResolver& dates);

/// The same, for a sample that is mostly numbers.
[[nodiscard]] TimeStyle learn_numeric_style(const TimeSample& sample, const TimeHints& hints,
                                            const DateResolver& dates);

[[nodiscard]] DateResolver learn_dates(std::span<const std::string_view> texts,
                                       std::optional<DateOrder> given);

/// The day that goes with one time of the sample, if there is one and it can be read.
[[nodiscard]] std::optional<std::int64_t> day_beside(const TimeSample& sample, std::size_t row,
                                                     const TimeHints& hints, DateResolver dates);

}  // namespace tapeline::feeds::values
