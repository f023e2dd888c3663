#include "feeds/text/taq/row_times.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/taq/clock_text.hpp"
#include "feeds/text/trades/trade_details.hpp"

namespace tapeline::feeds::taq {
namespace {

constexpr std::int64_t minute = 60 * values::nanos_per_second;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t whole_day = 24 * hour;

/// From this trade date on, one may begin at 21:00 on the evening before.
constexpr std::chrono::sys_days first_overnight_date =
    std::chrono::year(2026) / std::chrono::December / 1;
/// Halfway through the pause between two trade dates, so that a late report is not moved.
constexpr std::int64_t evening = 20 * hour + 30 * minute;

/// A TimeReader learns how dates are spelled only beside times. At this one, it reads them alone.
constexpr std::string_view midnight = "00:00:00";

}  // namespace

RowTimes::RowTimes(TextTable& table, FeedInput& input, const Columns& columns,
                   std::optional<std::chrono::sys_days> date)
    : table_(&table), input_(&input), columns_(columns), calendar_(input.options.exchange_zone()) {
  if (columns.date) {
    const std::vector<std::string_view> dates = table.head().sample_of(*columns.date);
    const std::vector<std::string_view> times(dates.size(), midnight);
    dates_.emplace(TimeSample{.times = times, .dates = dates},
                   TimeHints{.date_order = table.options().times.date_order});
  } else {
    day_ = date->time_since_epoch().count();
  }
  note_short_times();
}

// Digits that stop at milliseconds or count seconds cannot be told from a time that lost its zeros.
void RowTimes::note_short_times() {
  const std::size_t column =
      columns_.consolidator.time ? *columns_.consolidator.time : *columns_.participant.time;
  const auto is_short = [](const std::string& text) {
    return text.size() <= 12 && parse_count(text).has_value();
  };
  if (table_->head().has_rows() && std::ranges::all_of(table_->head().sample[column], is_short)) {
    input_->findings.note(fmt::format(
        "the first times in {} are read as HHMMSS and nine decimals less their leading zeros, "
        "which puts them just after midnight. If they are not, add ,feed=table to the input.",
        table_->head().header.listed({column})));
  }
}

bool RowTimes::read(Trade& trade, bool has_participant_time) {
  const ClockColumns& first =
      columns_.consolidator.time ? columns_.consolidator : columns_.participant;
  std::int64_t clock = 0;
  if ((dates_ && !read_date()) || !read_clock(first, table_->text_of(first.time), clock)) {
    return false;
  }
  const std::int64_t day = is_of_evening_before(clock) ? day_ - 1 : day_;
  if (!place(*first.time, day, clock, trade.ts_event)) {
    return false;
  }
  if (!columns_.consolidator.time) {
    return true;
  }
  trade.ts_recv = trade.ts_event;
  trade.set_known(TradeField::ts_recv, true);

  // A participant that gave no time has an empty one, or zero.
  const std::string_view text =
      has_participant_time ? table_->text_of(columns_.participant.time) : "";
  std::int64_t own = 0;
  if (!text.empty() && !read_clock(columns_.participant, text, own)) {
    return false;
  }
  return own == 0 ||
         place(*columns_.participant.time, day + days_apart(own, clock), own, trade.ts_event);
}

bool RowTimes::read_date() {
  const std::string_view text = table_->text_of(columns_.date);
  if (text == date_text_ && !text.empty()) [[likely]] {
    return true;
  }
  const Parsed start = dates_->read(midnight, text);
  if (!start.ok() || !dates_->uses_dates()) {
    table_->refuse_value(*columns_.date,
                         start.ok() ? excerpt(text) + " is not a date. Write it as 2026-03-09."
                                    : dates_->explain(start.fault, midnight, text));
    return false;
  }
  day_ = values::floor_divide(start.value, whole_day);
  date_text_ = text;
  return true;
}

bool RowTimes::read_clock(const ClockColumns& columns, std::string_view text, std::int64_t& clock) {
  const std::optional<std::int64_t> parsed = parse_clock(text);
  if (!parsed) [[unlikely]] {
    table_->refuse_value(*columns.time, explain_clock(text));
    return false;
  }
  clock = *parsed;
  return !columns.nanos || add_nanos(*columns.nanos, clock);
}

// The time may have its last three digits already.
bool RowTimes::add_nanos(std::size_t column, std::int64_t& clock) {
  const std::string_view text = table_->text_of(column);
  const std::uint64_t nanos = text.empty() ? 0 : parse_count(text).value_or(1000);
  const auto had = static_cast<std::uint64_t>(clock % 1000);
  if (nanos > 999 || (had != 0 && nanos != 0 && nanos != had)) [[unlikely]] {
    table_->refuse_value(
        column, excerpt(text) + " is not the nanoseconds of its time, from 0 to 999. Correct it.");
    return false;
  }
  clock += had == 0 ? static_cast<std::int64_t>(nanos) : 0;
  return true;
}

// An evening opens its trade date, unless the row follows one of its symbol from earlier that day.
bool RowTimes::is_of_evening_before(std::int64_t clock) {
  if (day_ < first_overnight_date.time_since_epoch().count()) {
    return false;
  }
  const std::string_view symbol = table_->text_of(columns_.symbol);
  const std::optional<std::uint64_t> seq = parse_count(table_->text_of(columns_.seq));
  if (clock < evening) [[likely]] {
    daytime_.day = day_;
    daytime_.symbol = symbol;
    daytime_.seq = seq.value_or(0);
    return false;
  }
  if (daytime_.day == day_ && daytime_.symbol == symbol && seq > daytime_.seq) {
    return false;
  }
  if (!std::exchange(noted_evening_, true)) {
    input_->findings.note(at_line(table_->cursor().line()),
                          "a trade date begins at 21:00 on the day before, so this row and others "
                          "like it are taken to be of that evening.");
  }
  return true;
}

// The row's date is the consolidator's. A trade comes before its report, but for the error between
// two clocks, so one that seems to come hours after it was made on the evening before.
std::int64_t RowTimes::days_apart(std::int64_t participant, std::int64_t consolidator) {
  const std::int64_t lead = participant - consolidator;
  if (lead <= hour) [[likely]] {
    return lead + whole_day < minute ? 1 : 0;
  }
  if (!std::exchange(noted_day_before_, true)) {
    input_->findings.note(at_line(table_->cursor().line()),
                          "the participant's time is over an hour past the consolidator's, so it "
                          "and others like it are taken to be of the day before.");
  }
  return -1;
}

bool RowTimes::place(std::size_t column, std::int64_t day, std::int64_t clock,
                     std::int64_t& instant) {
  const values::Reading reading = calendar_.instant(day, clock);
  if (reading.ok() &&
      !__builtin_add_overflow(reading.value, input_->options.clock_offset, &instant)) [[likely]] {
    return true;
  }
  const std::string time = excerpt(table_->text_of(column));
  if (reading.ok() || reading.cause == values::Cause::overflow) {
    table_->refuse_value(
        column, time + " falls outside the years 1677 to 2262. Check the date and clock_offset=.");
  } else {
    table_->refuse_value(
        column,
        fmt::format("{} {} on that date in {}, as the clocks changed. Check the date, or "
                    "give ,tz= a fixed offset such as -05:00.",
                    time, reading.cause == values::Cause::repeated ? "came twice" : "never came",
                    calendar_.zone().name()));
  }
  return false;
}

}  // namespace tapeline::feeds::taq
