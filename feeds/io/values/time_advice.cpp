#include <string>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/values/time_column.hpp"

namespace tapeline::feeds::values {
namespace {

std::string_view epoch_name(unsigned places) noexcept {
  switch (places) {
    case 9:
      return "epoch seconds";
    case 6:
      return "epoch milliseconds";
    case 3:
      return "epoch microseconds";
    case 0:
      return "epoch nanoseconds";
    default:
      return "epoch times";
  }
}

std::string_view kind_of_text(std::string_view text) noexcept {
  if (is_number(text)) {
    return day_of_calendar_digits(text) ? "a date written as digits" : "a number";
  }
  return scan_time(text).date ? "written with a date" : "a time of day with no date";
}

std::string_view fixed_advice(Cause cause) noexcept {
  switch (cause) {
    case Cause::not_a_date:
      return "is not a date. Write it as 2026-03-09.";
    case Cause::no_such_date:
      return "names a day that does not exist. Correct it, or remove the row.";
    case Cause::no_such_clock:
      return "names a time of day that does not exist. Correct it, or remove the row.";
    case Cause::leap_second:
      return "is a leap second, which has no place in epoch time. Write it as :59.999999999, or "
             "remove the row.";
    case Cause::cut_hours:
      return "has only minutes and seconds, as when a spreadsheet drops the hour. Format the "
             "column as yyyy-mm-dd hh:mm:ss.000, and export it again from the original.";
    case Cause::too_precise:
      return "is finer than a nanosecond, and nothing is rounded. Round it in the input.";
    case Cause::overflow:
      return "is outside 1677-09-21 to 2262-04-11, the range of 64-bit nanoseconds. Correct it, or "
             "remove the row.";
    case Cause::ambiguous_order:
      return "could have the day or the month first. Add ,date_order=dmy or ,date_order=mdy to the "
             "input.";
    case Cause::short_year:
      return "has a two-digit year that could be its first field. If the year is last, add "
             ",date_order=dmy or ,date_order=mdy to the input; if not, write it with four digits.";
    case Cause::unknown_century:
      return "has a two-digit year that could be in either century. Write it with four digits.";
    case Cause::lost_digits:
      return "has lost its last digits, as when a spreadsheet saves a long number with an "
             "exponent. Use the original file, or import the column as text and export it again.";
    case Cause::unknown_clock_unit:
      return "could count from midnight or from 1970, or be the digits HHMMSS. If it counts, add "
             ",unit=s, ms, us or ns to the input; if not, give its digits, as in ,clock=HHMMSSmmm.";
    case Cause::unknown_zone:
      return "names a zone that is not known. Write it as America/New_York, or as an offset.";
    case Cause::epoch_or_digits:
      return "could be an epoch time or the digits of a date. For an epoch time, add ,unit=s, ms, "
             "us or ns to the input; for a date, write it as 2026-03-09T13:00.";
    case Cause::outside_day:
      return "is not within the day when counted from midnight. Correct it, or check the input's "
             "unit=.";
    case Cause::serial_date:
      return "looks like a spreadsheet's serial date, whose first day differs between programs. "
             "Format the column as yyyy-mm-dd, and export it again.";
    case Cause::date_with_clock:
      return "has a time of day of its own. To merge on it, name its column with ,time=COLUMN.";
    default:
      return "is not a time. Write it as 2026-03-09T09:30:00, or choose another column with "
             ",time=COLUMN.";
  }
}

std::string advise_on_fraction(std::string_view text) {
  std::string advice =
      "has a fraction but no evident unit. Add ,unit=s, ms, us or ns to the input, and ,date= if "
      "it counts from midnight.";
  if (could_be_serial_date(text)) {
    advice += " If it is a spreadsheet's serial date, export it as yyyy-mm-dd hh:mm:ss.000.";
  }
  return advice;
}

std::string advise_on_abbreviation(const TimeColumn& column) {
  if (column.style().layout == Layout::clocks && !column.dated()) {
    return "has a zone but no date. Add ,date= and ,tz= to the input.";
  }
  return fmt::format(
      "has a zone abbreviation that can mean several offsets, and that {} did not use at that "
      "time. Name the zone that did, as in ,tz=America/New_York.",
      column.hints().zone.name());
}

std::string advise(const TimeColumn& column, Cause cause, std::string_view text) {
  const std::string zone = zone_written_in(text).value_or(column.hints().zone).name();
  switch (cause) {
    case Cause::other_kind:
      if (column.style().layout == Layout::unknown) {
        return "is in a column that mostly holds no times. Choose another with ,time=COLUMN.";
      }
      return fmt::format("is {}, but the column holds {}. Write all its times in one way.",
                         kind_of_text(text), describe_column(column));
    case Cause::other_order:
      return fmt::format(
          "is no date with the {} first, as the column's dates are read. Correct it, or check the "
          "input's date_order=.",
          column.date_order() == DateOrder::day_first ? "day" : "month");
    case Cause::zone_abbreviation:
      return advise_on_abbreviation(column);
    case Cause::repeated:
      return fmt::format(
          "is ambiguous: it came twice in {}, as the clocks went back. Write its offset after it, "
          "or give ,tz= a fixed offset such as -05:00.",
          zone);
    case Cause::skipped:
      return fmt::format(
          "never came in {}, as the clocks went forward. Correct it, or check the input's tz=.",
          zone);
    case Cause::other_unit: {
      const std::int64_t whole = scale(scan_time_numeral(text, column.hints().mark), 0).value;
      return fmt::format(
          "looks like {}, but the column holds {}. Correct it, or add ,unit=s, ms, us or ns to the "
          "input to read every value in that unit.",
          epoch_name(window_of(whole).value_or(0)), describe_column(column));
    }
    case Cause::fraction_of_count:
      return advise_on_fraction(text);
    default:
      return std::string(fixed_advice(cause));
  }
}

}  // namespace

std::string_view describe_column(const TimeColumn& column) noexcept {
  switch (column.style().layout) {
    case Layout::unknown:
      return "text";
    case Layout::stamps:
      return "dates and times";
    case Layout::clocks:
      return column.dated() ? "times of day on a date" : "times of day";
    case Layout::calendar_digits:
      return "dates and times as digits";
    case Layout::epoch:
      return epoch_name(column.style().places);
    case Layout::since_midnight:
      return "times counted from midnight";
    case Layout::packed_clocks:
      return "times of day as digits";
    default:
      return "numbers of no evident unit";
  }
}

std::string advise_on_time(const TimeColumn& column, Reading reading, std::string_view time,
                           std::string_view date) {
  time = trimmed(time);
  date = column.uses_dates() ? trimmed(date) : std::string_view();
  if (reading.cause == Cause::empty) {
    return fmt::format("the {} is empty. Fill it in, or remove the row.",
                       reading.of_date ? "date beside the time" : "time");
  }
  if (reading.cause == Cause::ambiguous_mark) {
    return explain_number(Fault::ambiguous_mark, time, 0);
  }
  if (reading.of_date) {
    return fmt::format("the date {} {}", excerpt(date), advise(column, reading.cause, date));
  }
  const bool depends_on_date = reading.cause == Cause::repeated ||
                               reading.cause == Cause::skipped || reading.cause == Cause::overflow;
  return fmt::format("{}{} {}", excerpt(time),
                     depends_on_date && !date.empty() ? " on " + excerpt(date) : "",
                     advise(column, reading.cause, time));
}

}  // namespace tapeline::feeds::values
