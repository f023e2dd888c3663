#pragma once

#include <optional>
#include <string_view>

#include "feeds/io/values/date_resolver.hpp"
#include "feeds/io/values/hour_cache.hpp"
#include "feeds/io/values/local_clock.hpp"
#include "feeds/io/values/numeral.hpp"
#include "feeds/io/values/numeric_time.hpp"
#include "feeds/io/values/time_reader.hpp"
#include "feeds/io/values/time_style.hpp"
#include "feeds/io/values/written_time.hpp"

namespace tapeline::feeds::values {

/// The workings of a TimeReader: the style of a column, and what its last value left behind.
class TimeColumn {
 public:
  TimeColumn(const TimeSample& sample, TimeHints hints);

  [[nodiscard]] const TimeStyle& style() const noexcept { return style_; }
  [[nodiscard]] const TimeHints& hints() const noexcept { return hints_; }
  [[nodiscard]] std::optional<DateOrder> date_order() const noexcept { return dates_.order(); }
  [[nodiscard]] bool uses_dates() const noexcept { return uses_dates_; }
  /// Whether a time of day has a date to go with.
  [[nodiscard]] bool dated() const noexcept { return uses_dates_ || hints_.date; }
  /// Whether the unit is only inferred, so that each value has to be checked against it.
  [[nodiscard]] bool checks_unit() const noexcept {
    return style_.layout == Layout::epoch && !hints_.unit;
  }

  /// What read() would give, for the usual value. Nothing for any other.
  [[nodiscard, gnu::always_inline]] std::optional<std::int64_t> read_usual(
      std::string_view time, std::string_view date) const noexcept {
    if (style_.layout != Layout::epoch && style_.layout != Layout::count) {
      return hour_.read(time, uses_dates_ ? date : std::string_view());
    }
    const std::optional<std::int64_t> value = scale_plain(time, style_.places, hints_.mark);
    const std::int64_t instant = value.value_or(0);
    if (!value || (checks_unit() && (instant < window_start || instant >= window_end))) {
      return std::nullopt;
    }
    return instant;
  }

  [[nodiscard]] Reading read(std::string_view time, std::string_view date) noexcept;

 private:
  [[nodiscard]] Reading read_text(std::string_view time, std::string_view date) noexcept;
  [[nodiscard]] Reading read_calendar_digits(std::string_view time) noexcept;
  [[nodiscard]] Reading read_number(std::string_view time) const noexcept;
  [[nodiscard]] Reading read_numeric_clock(std::string_view time, std::string_view date) noexcept;
  [[nodiscard]] Reading read_day(std::string_view date) noexcept;
  [[nodiscard]] Reading instant_on(Reading day, const std::optional<WrittenClock>& clock) noexcept;
  /// That of the zone which the time names, or else the column's. Null if there is no such zone.
  [[nodiscard]] LocalClock* clock_for(const WrittenClock& clock) noexcept;

  TimeHints hints_;
  DateResolver dates_;
  TimeStyle style_;
  bool uses_dates_ = false;
  LocalClock local_;
  std::optional<LocalClock> named_;  // Of the last zone that a time named.
  HourCache hour_;
  ShortText last_date_;
  std::optional<std::int64_t> last_day_;
};

/// The cause and the remedy.
[[nodiscard, gnu::cold]] std::string advise_on_time(const TimeColumn& column, Reading reading,
                                                    std::string_view time, std::string_view date);

/// "epoch milliseconds", "dates and times" and so on.
[[nodiscard]] std::string_view describe_column(const TimeColumn& column) noexcept;

/// Days since 1970, from a date that may have midnight after it.
[[nodiscard]] Reading read_date_cell(std::string_view text, DateResolver& dates) noexcept;

}  // namespace tapeline::feeds::values
