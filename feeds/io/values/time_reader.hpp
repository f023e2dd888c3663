#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tapeline/feeds/words.hpp>

#include "feeds/io/values/number.hpp"
#include "feeds/io/values/parsed.hpp"
#include "feeds/io/values/zone.hpp"

namespace tapeline::feeds {

namespace values {
class TimeColumn;
}  // namespace values

enum class DateOrder : std::uint8_t { day_first, month_first };

/// What the user has said about an input's times. It outweighs whatever the values suggest.
struct TimeHints {
  Zone zone{};                                  ///< Of times that name none.
  std::optional<std::int64_t> unit{};           ///< Nanoseconds in one unit of a numeric time.
  std::optional<std::chrono::sys_days> date{};  ///< Of times of day that have none beside them.
  std::optional<DateOrder> date_order{};
  DecimalMark mark = DecimalMark::assumed_point;
  /// Numbers are the digits of a clock, with this many after HHMMSS. It is -2 for HHMM.
  std::optional<int> clock_decimals{};
};

/// The first values of a column, from which its style is learnt. Some may be bad.
struct TimeSample {
  std::string_view column{};
  std::span<const std::string_view> times{};
  std::span<const std::string_view> dates{};  ///< One beside each time, or none at all.
};

enum class TimeKind : std::uint8_t {
  other,        ///< Neither numbers nor times.
  count,        ///< Numbers of no evident unit. They are read as nanoseconds since 1970.
  epoch,        ///< Numbers that count unit() from 1970.
  calendar,     ///< A date, with or without a time of day, in one column or two.
  time_of_day,  ///< With no date to be had. They are read as nanoseconds since midnight.
};

/// Reads one column of one input as nanoseconds since 1970 UTC.
///
/// Threads: read() remembers its last value, so each thread needs a copy of its own.
class TimeReader {
 public:
  /// Whole numbers from `lowest` to `highest` mean that many units, with no more to check.
  struct PlainRange {
    std::int64_t lowest = 0;
    std::int64_t highest = -1;
  };

  TimeReader(const TimeSample& sample, TimeHints hints);
  TimeReader(const TimeReader& other);
  TimeReader(TimeReader&& other) noexcept;
  TimeReader& operator=(const TimeReader& other);
  TimeReader& operator=(TimeReader&& other) noexcept;
  ~TimeReader();

  [[nodiscard]] TimeKind kind() const noexcept;
  /// Nanoseconds in one unit of a numeric time, and 1 for any other.
  [[nodiscard]] std::int64_t unit() const noexcept;
  [[nodiscard]] PlainRange plain_range() const noexcept;
  /// Whether read() looks at its `date`.
  [[nodiscard]] bool uses_dates() const noexcept;
  /// "epoch milliseconds", "dates and times" and so on.
  [[nodiscard]] std::string_view describe() const noexcept;

  /// Spaces around a value are ignored.
  [[nodiscard]] Parsed read(std::string_view time, std::string_view date = {}) noexcept;
  /// The cause and the remedy, to follow "in the column 'time', ".
  [[nodiscard, gnu::cold]] std::string explain(Fault fault, std::string_view time,
                                               std::string_view date = {}) const;

 private:
  std::unique_ptr<values::TimeColumn> column_;
};

/// A date with no time of day, in any spelling that a TimeReader takes and with only one meaning.
[[nodiscard]] std::optional<std::chrono::sys_days> parse_date(std::string_view text);

/// The offset or the zone that is written after a time, if there is one.
[[nodiscard]] std::optional<Zone> zone_written_in(std::string_view time);

}  // namespace tapeline::feeds
