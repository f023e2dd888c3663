#include "feeds/io/values/time_reader.hpp"

#include <cstdlib>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/values/time_column.hpp"

namespace tapeline::feeds {
namespace {

using values::Cause;
using values::Layout;

Fault fault_of(Cause cause) noexcept {
  switch (cause) {
    case Cause::none:
      return Fault::none;
    case Cause::empty:
      return Fault::empty;
    case Cause::no_such_date:
    case Cause::no_such_clock:
    case Cause::leap_second:
    case Cause::other_order:
    case Cause::outside_day:
      return Fault::no_such_time;
    case Cause::too_precise:
    case Cause::fraction_of_count:
      return Fault::too_precise;
    case Cause::overflow:
      return Fault::overflow;
    case Cause::ambiguous_order:
    case Cause::short_year:
    case Cause::unknown_century:
      return Fault::ambiguous_date;
    case Cause::repeated:
      return Fault::repeated_time;
    case Cause::skipped:
      return Fault::skipped_time;
    case Cause::ambiguous_mark:
      return Fault::ambiguous_mark;
    case Cause::other_unit:
      return Fault::other_unit;
    default:
      return Fault::malformed;
  }
}

}  // namespace

TimeReader::TimeReader(const TimeSample& sample, TimeHints hints)
    : column_(std::make_unique<values::TimeColumn>(sample, std::move(hints))) {}

TimeReader::TimeReader(const TimeReader& other)
    : column_(std::make_unique<values::TimeColumn>(*other.column_)) {}

TimeReader& TimeReader::operator=(const TimeReader& other) {
  if (this != &other) {
    column_ = std::make_unique<values::TimeColumn>(*other.column_);
  }
  return *this;
}

TimeReader::TimeReader(TimeReader&& other) noexcept = default;
TimeReader& TimeReader::operator=(TimeReader&& other) noexcept = default;
TimeReader::~TimeReader() = default;

TimeKind TimeReader::kind() const noexcept {
  switch (column_->style().layout) {
    case Layout::unknown:
      return TimeKind::other;
    case Layout::count:
      return TimeKind::count;
    case Layout::epoch:
      return TimeKind::epoch;
    case Layout::clocks:
    case Layout::packed_clocks:
      return column_->dated() ? TimeKind::calendar : TimeKind::time_of_day;
    default:
      return TimeKind::calendar;
  }
}

std::int64_t TimeReader::unit() const noexcept {
  const values::TimeStyle& style = column_->style();
  const bool counts = style.layout == Layout::epoch || style.layout == Layout::since_midnight;
  return counts ? values::powers_of_ten[style.places] : 1;
}

TimeReader::PlainRange TimeReader::plain_range() const noexcept {
  if (column_->checks_unit()) {
    return {values::window_start / unit(), values::window_end / unit() - 1};
  }
  if (kind() != TimeKind::epoch && kind() != TimeKind::count) {
    return {};
  }
  using Limits = std::numeric_limits<std::int64_t>;
  return {Limits::min() / unit(), Limits::max() / unit()};
}

bool TimeReader::uses_dates() const noexcept { return column_->uses_dates(); }

std::string_view TimeReader::describe() const noexcept { return values::describe_column(*column_); }

Parsed TimeReader::read(std::string_view time, std::string_view date) noexcept {
  if (const std::optional<std::int64_t> value = column_->read_usual(time, date)) [[likely]] {
    return {.value = *value};
  }
  const values::Reading reading = column_->read(time, date);
  return {.value = reading.value, .fault = fault_of(reading.cause)};
}

std::string TimeReader::explain(Fault fault, std::string_view time, std::string_view date) const {
  // A Fault is too coarse to advise on, so a copy reads the value again.
  values::Reading reading = values::TimeColumn(*column_).read(time, date);
  if (reading.ok()) {
    reading.cause = fault == Fault::overflow ? Cause::overflow : Cause::not_a_time;
  }
  return values::advise_on_time(*column_, reading, time, date);
}

std::optional<std::chrono::sys_days> parse_date(std::string_view text) {
  text = values::trimmed(text);
  values::DateResolver dates;
  const values::Reading day = values::read_date_cell(text, dates);
  if (!day.ok() || values::scan_date_cell(text).clock) {
    return std::nullopt;
  }
  return std::chrono::sys_days(std::chrono::days(day.value));
}

std::optional<Zone> zone_written_in(std::string_view time) {
  const std::optional<values::WrittenClock> clock = values::scan_time(values::trimmed(time)).clock;
  if (!clock || !clock->offset) {
    return clock ? Zone::named(clock->zone) : std::nullopt;
  }
  const int minutes = std::abs(*clock->offset) / 60;
  return minutes == 0 ? Zone()
                      : Zone::named(fmt::format("{}{:02}:{:02}", *clock->offset < 0 ? '-' : '+',
                                                minutes / 60, minutes % 60));
}

std::string show_time(std::int64_t instant) {
  const std::int64_t seconds = values::floor_divide(instant, values::nanos_per_second);
  const std::int64_t day = values::floor_divide(seconds, values::seconds_per_day);
  const std::int64_t clock = seconds - day * values::seconds_per_day;
  const std::int64_t nanos =
      (instant % values::nanos_per_second + values::nanos_per_second) % values::nanos_per_second;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                  clock / 3600, clock / 60 % 60, clock % 60, nanos);
  text.erase(nanos == 0 ? text.find('.') : text.find_last_not_of('0') + 1);
  return text + 'Z';
}

}  // namespace tapeline::feeds
