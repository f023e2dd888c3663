#include "feeds/io/values/time_column.hpp"

#include <utility>

namespace tapeline::feeds::values {
namespace {

/// Why a text that does not have the layout of its column is refused.
Reading misfit(std::string_view text) noexcept {
  const WrittenTime time = scan_time(text);
  return {.cause =
              time.date || time.clock || is_number(text) ? Cause::other_kind : Cause::not_a_time};
}

/// R and Go write 1.7e+12 for a double that is exactly that. Spreadsheets write E, and round.
bool is_shortest_spelling(const Numeral& numeral, std::int64_t whole) noexcept {
  constexpr std::int64_t exact_doubles = std::int64_t{1} << 53U;
  return numeral.exponent_letter == 'e' && whole < exact_doubles && whole > -exact_doubles;
}

/// With no date, only an offset can move a time of day.
Reading undated(const WrittenClock& clock) noexcept {
  if (!clock.since_midnight.ok()) {
    return clock.since_midnight;
  }
  if (!clock.abbreviation.empty() || !clock.zone.empty()) {
    return {.cause = Cause::zone_abbreviation};
  }
  return instant_at(-clock.offset.value_or(0), clock.since_midnight.value);
}

}  // namespace

Reading read_date_cell(std::string_view text, DateResolver& dates) noexcept {
  const WrittenTime written = scan_date_cell(text);
  if (!written.date) {
    return {.cause = could_be_serial_date(text) ? Cause::serial_date : Cause::not_a_date};
  }
  if (written.clock &&
      (!written.clock->since_midnight.ok() || written.clock->since_midnight.value != 0)) {
    return {.cause = Cause::date_with_clock};
  }
  return dates.resolve(*written.date);
}

TimeColumn::TimeColumn(const TimeSample& sample, TimeHints hints)
    : hints_(std::move(hints)),
      dates_(learn_dates(sample.dates, hints_.date_order)),
      style_(learn_style(sample, hints_, dates_)),
      local_(hints_.zone) {
  const Layout layout = style_.layout;
  if (layout == Layout::stamps || layout == Layout::unknown) {
    dates_ = learn_dates(sample.times, hints_.date_order);
  }
  uses_dates_ = !sample.dates.empty() &&
                (layout == Layout::clocks || layout == Layout::since_midnight ||
                 layout == Layout::packed_clocks || layout == Layout::unclear_clocks);
}

Reading TimeColumn::read(std::string_view time, std::string_view date) noexcept {
  const std::string_view text = trimmed(time);
  if (text.empty()) {
    return {.cause = Cause::empty};
  }
  date = uses_dates_ ? date : std::string_view();
  switch (style_.layout) {
    case Layout::calendar_digits:
      return read_calendar_digits(text);
    case Layout::epoch:
    case Layout::count:
      return read_number(text);
    case Layout::since_midnight:
    case Layout::packed_clocks:
      return read_numeric_clock(text, date);
    case Layout::unclear_clocks: {
      const Reading number = read_number(text);
      const bool unclear = number.ok() || number.cause == Cause::too_precise;
      return {.cause = unclear ? Cause::unknown_clock_unit : number.cause};
    }
    case Layout::epoch_or_digits:
      return is_number(text) ? Reading{.cause = Cause::epoch_or_digits} : misfit(text);
    default:
      return read_text(time, date);
  }
}

Reading TimeColumn::read_text(std::string_view time, std::string_view date) noexcept {
  const std::string_view text = trimmed(time);
  WrittenTime written = scan_time(text);
  if (style_.filler_day && written.date && written.clock) {
    const Reading day = DateResolver().resolve(*written.date);
    written.date = day.ok() && day.value == *style_.filler_day ? std::nullopt : written.date;
  }
  const bool fits = style_.layout == Layout::clocks
                        ? written.clock && !written.date
                        : written.date && (written.clock || !is_number(text));
  if (!fits) {
    const bool cut = written.clock && written.clock->since_midnight.cause == Cause::cut_hours;
    return cut ? written.clock->since_midnight : misfit(text);
  }
  Reading result;
  bool steady = true;
  if (written.date || dated()) {
    const Reading day = written.date ? dates_.resolve(*written.date) : read_day(date);
    result = instant_on(day, written.clock);
    steady = result.ok() && written.clock &&
             (written.clock->offset || clock_for(*written.clock)->day(day.value).steady);
  } else {
    result = undated(*written.clock);
  }
  if (result.ok() && steady && !written.clock->within_hour.empty()) {
    hour_.remember(time, date, written.clock->within_hour, result.value,
                   written.clock->since_midnight.value);
  }
  return result;
}

Reading TimeColumn::read_calendar_digits(std::string_view time) noexcept {
  const WrittenTime written = scan_calendar_digits(time);
  return written.date ? instant_on(dates_.resolve(*written.date), written.clock) : misfit(time);
}

Reading TimeColumn::read_number(std::string_view time) const noexcept {
  const Numeral numeral = scan_time_numeral(time, hints_.mark);
  if (!numeral.ok()) {
    return numeral.fault == Fault::ambiguous_mark ? Reading{.cause = Cause::ambiguous_mark}
                                                  : misfit(time);
  }
  const std::int64_t whole = scale(numeral, 0).value;
  if (lacks_digits(numeral) && !(style_.full_digits && is_shortest_spelling(numeral, whole))) {
    return {.cause = Cause::lost_digits};
  }
  if (checks_unit()) {
    const std::optional<unsigned> window = window_of(whole);
    if (window.value_or(style_.places) != style_.places) {
      return {.cause = Cause::other_unit};
    }
    if (!window && day_of_calendar_digits(time)) {
      return {.cause = Cause::other_kind};
    }
  }
  const Parsed scaled = scale(numeral, style_.places);
  if (scaled.fault == Fault::too_precise) {
    return {.cause =
                style_.layout == Layout::count ? Cause::fraction_of_count : Cause::too_precise};
  }
  return {.value = scaled.value, .cause = scaled.ok() ? Cause::none : Cause::overflow};
}

Reading TimeColumn::read_numeric_clock(std::string_view time, std::string_view date) noexcept {
  const std::optional<std::int64_t> plain = scale_plain(time, style_.places, hints_.mark);
  Reading clock = plain ? Reading{.value = *plain} : read_number(time);
  if (clock.cause == Cause::overflow) {
    return {.cause =
                style_.layout == Layout::packed_clocks ? Cause::no_such_clock : Cause::outside_day};
  }
  if (clock.ok() && style_.layout == Layout::packed_clocks) {
    clock = unpack_time_of_day(clock.value);
  }
  if (!clock.ok() || !dated()) {
    return clock;
  }
  const Reading day = read_day(date);
  if (!day.ok()) {
    return day;
  }
  if (style_.layout == Layout::packed_clocks) {
    return local_.instant(day.value, clock.value);
  }
  const LocalClock::Day& local = local_.day(day.value);
  if (clock.value < 0 || clock.value >= local.length * nanos_per_second) {
    return {.cause = Cause::outside_day};
  }
  return instant_at(local.start, clock.value);
}

Reading TimeColumn::read_day(std::string_view date) noexcept {
  if (last_day_ && last_date_.equals(date)) [[likely]] {
    return {.value = *last_day_};
  }
  const std::string_view text = trimmed(date);
  Reading day{.cause = Cause::empty};
  if (!text.empty()) {
    day = read_date_cell(text, dates_);
  } else if (hints_.date) {
    day = {.value = hints_.date->time_since_epoch().count()};
  }
  if (day.ok() && last_date_.assign(date)) {
    last_day_ = day.value;
  }
  day.of_date = !day.ok();
  return day;
}

Reading TimeColumn::instant_on(Reading day, const std::optional<WrittenClock>& clock) noexcept {
  if (clock && !clock->since_midnight.ok()) {
    return clock->since_midnight;
  }
  if (!day.ok()) {
    return day;
  }
  if (!clock) {
    return instant_at(local_.day(day.value).start, 0);
  }
  if (clock->offset) {
    return instant_at(day.value * seconds_per_day - *clock->offset, clock->since_midnight.value);
  }
  LocalClock* const local = clock_for(*clock);
  return local == nullptr
             ? Reading{.cause = Cause::unknown_zone}
             : local->instant(day.value, clock->since_midnight.value, clock->abbreviation);
}

LocalClock* TimeColumn::clock_for(const WrittenClock& clock) noexcept {
  if (clock.zone.empty()) {
    return &local_;
  }
  if (!named_ || named_->zone().name() != clock.zone) {
    const std::optional<Zone> zone = Zone::named(clock.zone);
    if (!zone) {
      return nullptr;
    }
    named_.emplace(*zone);
  }
  return &*named_;
}

}  // namespace tapeline::feeds::values
