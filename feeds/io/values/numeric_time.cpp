#include "feeds/io/values/numeric_time.hpp"

#include "feeds/io/values/date_resolver.hpp"
#include "feeds/io/values/written_time.hpp"

namespace tapeline::feeds::values {

std::optional<unsigned> window_of(std::int64_t whole) noexcept {
  for (unsigned places = 0; places <= 9; places += 3) {
    if (whole >= window_start / powers_of_ten[places] &&
        whole < window_end / powers_of_ten[places]) {
      return places;
    }
  }
  return std::nullopt;
}

Numeral scan_time_numeral(std::string_view text, DecimalMark mark) noexcept {
  const Numeral numeral = scan_numeral(text, mark);
  return numeral.fault == Fault::malformed ? scan_numeral(text, DecimalMark::unknown) : numeral;
}

bool lacks_digits(const Numeral& numeral) noexcept {
  if (numeral.exponent <= std::ssize(numeral.fraction)) {
    return false;
  }
  // printf's %g, the first to drop digits, does so from a million.
  const std::int64_t whole = scale(numeral, 0).value;
  return whole >= 1'000'000 || whole <= -1'000'000;
}

Reading unpack_time_of_day(std::int64_t packed) noexcept {
  if (packed < 0) {
    return {.cause = Cause::no_such_clock};
  }
  const std::int64_t whole = packed / nanos_per_second;
  return clock_reading(whole / 10'000, whole / 100 % 100, whole % 100, packed % nanos_per_second);
}

std::optional<std::int64_t> day_of_calendar_digits(std::string_view text) noexcept {
  const WrittenTime time = scan_calendar_digits(text);
  if (!time.date || (time.clock && time.clock->since_midnight.cause == Cause::no_such_clock)) {
    return std::nullopt;
  }
  const Reading day = day_of(time.date->year, time.date->second, time.date->first);
  return day.ok() ? std::optional(day.value) : std::nullopt;
}

bool could_be_serial_date(std::string_view text) noexcept {
  const std::int64_t whole = scale(scan_numeral(text, DecimalMark::assumed_point), 0).value;
  return whole >= 20'000 && whole < 60'000;
}

}  // namespace tapeline::feeds::values
