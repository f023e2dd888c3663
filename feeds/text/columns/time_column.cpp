#include "feeds/text/columns/time_column.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/values/reading.hpp"
#include "feeds/text/columns/time_names.hpp"
#include "feeds/text/columns/time_place.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/columns/zone_check.hpp"

namespace tapeline::feeds {
namespace {

bool reads_instants(const TimeReader& reader) noexcept {
  return reader.kind() == TimeKind::epoch || reader.kind() == TimeKind::calendar;
}

bool is_zero(std::string_view text) noexcept {
  return text.starts_with('0') && text.find_first_not_of("0.") == std::string_view::npos;
}

/// In nanoseconds. An empty one adds nothing.
std::optional<std::int64_t> part_of_second(std::string_view text, std::int64_t unit) noexcept {
  const Parsed part = text.empty() ? Parsed{} : parse_scaled(text, 0, DecimalMark::point);
  return part.ok() && part.value >= 0 && part.value < values::nanos_per_second / unit
             ? std::optional(part.value * unit)
             : std::nullopt;
}

}  // namespace

bool names_no_zone(std::string_view time) {
  const std::array sample{time};
  const auto in = [&](const Zone& zone) {
    return TimeReader(
               {.times = sample},
               {.zone = zone, .date = std::chrono::sys_days(), .date_order = DateOrder::day_first})
        .read(time);
  };
  const Parsed in_utc = in(Zone());
  return !in_utc.ok() || in_utc.value != in(*Zone::named("+01:00")).value;
}

TimeColumn::TimeColumn(TextTable& table, std::size_t column, Zero zero)
    : table_(&table),
      column_(column),
      offset_(table.options().clock_offset),
      zone_(zone_of(table, table.head().header.names[column])),
      spares_(zero == Zero::gives_way ? find_spares() : std::vector<Spare>()),
      reader_(learn()) {
  if (date_column_ || !reads_instants(reader_)) {
    spares_.clear();
  }
  survey_sample();
}

void TimeColumn::check_zone() const {
  const TableHead& head = table_->head();
  const std::string& name = head.header.names[column_];
  ZoneCheck* const zones = table_->options().zones.get();
  if (assumes_zone()) {
    if (zones != nullptr && names_a_zone_) {
      zones->add_zoned("its other rows");
    }
    if (zones != nullptr) {
      zones->add_unzoned({table_->name(), head.first_row_line, name});
    }
    table_->note(
        fmt::format("the times in {} name no zone, and are read as UTC. For another, add ,tz=ZONE "
                    "to the input.",
                    excerpt(name)));
  } else if (zones != nullptr && first_ && reads_instants(reader_)) {
    zones->add_zoned(table_->name());
  }
}

std::vector<std::size_t> TimeColumn::columns() const {
  std::vector<std::size_t> all{column_};
  if (date_column_) {
    all.insert(all.begin(), *date_column_);
  }
  if (fraction_) {
    all.push_back(fraction_->column);
  }
  return all;
}

TimeHints TimeColumn::given_hints() const {
  TimeHints hints = table_->options().times;
  hints.zone = zone();
  hints.mark = table_->head().marks[column_];
  return hints;
}

// A spare must give an instant with no help, since a second guess would make the first no better.
std::vector<TimeColumn::Spare> TimeColumn::find_spares() const {
  const TableHead& head = table_->head();
  std::vector<Spare> spares;
  if (is_own_table(head.header)) {
    return spares;
  }
  for (const std::size_t column : other_times(head, column_)) {
    const std::vector<std::string_view> times = head.sample_of(column);
    TimeReader reader({.times = times}, {.zone = zone(), .mark = head.marks[column]});
    if (reader.kind() == TimeKind::epoch ||
        (reader.kind() == TimeKind::calendar && (zone_ || zone_written_in(times.front())))) {
      spares.push_back({column, std::move(reader)});
    }
  }
  return spares;
}

void TimeColumn::survey_sample() {
  const TableHead& head = table_->head();
  const std::vector<std::string>& texts = head.sample[column_];
  bool has_whole_seconds =
      reader_.kind() != TimeKind::epoch || reader_.unit() == values::nanos_per_second;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    // A time as long as the one before it is written in the same way, and shows nothing new.
    if (first_ && !has_whole_seconds && texts[row].size() == texts[row - 1].size()) {
      continue;
    }
    Parsed time = is_zero_so_far_
                      ? Parsed{}
                      : reader_.read(texts[row], date_column_ ? head.sample[*date_column_][row]
                                                              : std::string_view());
    for (auto spare = spares_.begin(); time.ok() && time.value == 0 && spare != spares_.end();
         ++spare) {
      time = spare->reader.read(head.sample[spare->column][row]);
    }
    if (!corrected(time).ok()) {
      continue;
    }
    has_whole_seconds = has_whole_seconds && time.value % values::nanos_per_second == 0;
    const bool is_written = reader_.kind() == TimeKind::calendar && !is_zero_so_far_;
    const std::optional<Zone> written = is_written ? zone_written_in(texts[row]) : Zone();
    names_no_zone_ = names_no_zone_ || !written;
    names_a_zone_ = names_a_zone_ || (is_written && written);
    if (!first_) {
      first_ = corrected(time).value;
      written_zone_ = written.value_or(Zone());
    }
  }
  is_blank_so_far_ = std::ranges::all_of(texts, &std::string::empty);
  join_parts(first_ && has_whole_seconds && reader_.kind() != TimeKind::count);
}

void TimeColumn::join_parts(bool has_whole_seconds) {
  const TableHead& head = table_->head();
  std::vector<std::size_t> parts = columns_for(head, Role::time_part);
  std::erase(parts, column_);
  std::vector<Fraction> fractions;
  for (const std::size_t part : parts) {
    if (mostly(head.sample[part],
               [](const std::string& text) { return is_among(" am pm ", folded(text)); })) {
      throw line_error(table_->name(), head.header.line,
                       fmt::format("AM and PM are in {}, apart from the times. Join them to the "
                                   "times, or if those have 24 hours, rename it with ,columns=.",
                                   head.header.listed({part})));
    }
    if (const std::optional<std::int64_t> unit = unit_of_fraction(head.header.names[part])) {
      fractions.push_back({part, *unit});
    }
  }
  if (has_whole_seconds && fractions.size() == 1 &&
      mostly(head.sample[fractions.front().column], [&](const std::string& text) {
        return !text.empty() && part_of_second(text, fractions.front().unit).has_value();
      })) {
    fraction_ = fractions.front();
    std::erase(parts, fraction_->column);
    table_->note(fmt::format("{} is added to the whole seconds in {}.",
                             head.header.listed({fraction_->column}),
                             head.header.listed({column_})));
  }
  // A column of zones or offsets says nothing new of times that have their own.
  if (reads_instants(reader_) && !names_no_zone_) {
    std::erase_if(parts,
                  [&](std::size_t part) { return !unit_of_fraction(head.header.names[part]); });
  }
  if (!parts.empty()) {
    table_->note(
        fmt::format("what looks like a part of the time is not used for the order: {}. Join it to "
                    "the time if it matters.",
                    head.header.listed(parts)));
  }
}

TimeReader TimeColumn::learn() {
  const TableHead& head = table_->head();
  const std::string& name = head.header.names[column_];
  const std::vector<std::string_view> times = head.sample_of(column_);
  TimeHints hints = given_hints();

  const TimeReader alone({name, times},
                         {.mark = hints.mark, .clock_decimals = hints.clock_decimals});
  // Epoch seconds and milliseconds are as large as the nanoseconds just after midnight.
  const bool whole = alone.kind() == TimeKind::calendar && !is_number(times.front());
  if (whole || (alone.kind() == TimeKind::epoch && alone.unit() < 1'000'000)) {
    return TimeReader({name, times}, hints);
  }
  if (const std::optional<std::size_t> date =
          find_date_beside(*table_, column_, alone.kind() != TimeKind::epoch)) {
    hints.unit = hints.unit ? hints.unit : unit_since_midnight(name);
    TimeReader dated({name, times, head.sample_of(*date)}, hints);
    date_column_ = dated.uses_dates() ? date : std::nullopt;
    if (date_column_ && !table_->options().date &&
        columns_for(head, Role::date) != std::vector{*date}) {
      table_->note(fmt::format(
          "the date is taken from {}. For another, add ,date=DATE or ,date=COLUMN to the input.",
          head.header.listed({*date})));
    }
    return dated;
  }
  if (alone.kind() == TimeKind::count && !hints.unit && !hints.date && has_spares() &&
      std::ranges::all_of(times, is_zero)) {
    is_zero_so_far_ = true;
    return spares_.front().reader;
  }
  if (alone.kind() == TimeKind::time_of_day && !hints.date) {
    hints.date = date_in_name(table_->name());
    table_->note(hints.date ? "the times have no date, so it is taken from the name of the file."
                            : "the times have no date, so all rows are taken to be of one day. If "
                              "they are not, add ,date=DATE or ,date=COLUMN to each input.");
  } else if (alone.kind() == TimeKind::count && !hints.date && date_in_name(table_->name())) {
    table_->note(
        "its name has a date, which is not used. If the keys are times of that day, add ,date=DATE "
        "to the input.");
  }
  return TimeReader({name, times}, hints);
}

// Some venues leave ts_recv empty, and theirs may be all the rows of the sample.
bool TimeColumn::learn_from_first(std::string_view text) {
  const std::array sample{text};
  TimeReader reader({table_->head().header.names[column_], sample}, given_hints());
  if (!reads_instants(reader)) {
    return false;
  }
  reader_ = std::move(reader);
  is_blank_so_far_ = false;
  return true;
}

bool TimeColumn::read(std::int64_t& instant) {
  const std::string_view text = table_->value(column_);
  if (is_zero_so_far_) [[unlikely]] {
    if (is_zero(trimmed(text))) {
      return read_spare(instant);
    }
    is_zero_so_far_ = !learn_from_first(text);
  }
  const std::string_view date = date_column_ ? table_->value(*date_column_) : std::string_view();
  const Parsed time = corrected(reader_.read(text, date));
  if (!time.ok()) [[unlikely]] {
    if (is_blank_so_far_ && learn_from_first(text)) {
      return read(instant);
    }
    table_->refuse_value(column_, reader_.explain(time.fault, text, date));
    return false;
  }
  if (time.value == offset_ && has_spares()) [[unlikely]] {
    return read_spare(instant);
  }
  instant = time.value;
  return !fraction_ || add_fraction(instant);
}

bool TimeColumn::read_spare(std::int64_t& instant) {
  const Header& header = table_->head().header;
  for (Spare& spare : spares_) {
    const std::string_view text = table_->text_of(spare.column);
    if (text.empty() || is_zero(text)) {
      continue;
    }
    const Parsed time = corrected(spare.reader.read(text));
    if (!time.ok()) {
      table_->refuse_value(spare.column, spare.reader.explain(time.fault, text));
      return false;
    }
    if (!std::exchange(spare.is_noted, true)) {
      table_->note(fmt::format("where {} is 0, the time is taken from {}.",
                               header.listed({column_}), header.listed({spare.column})));
    }
    instant = time.value;
    return true;
  }
  table_->refuse_value(column_, no_time_but_zero);
  return false;
}

bool TimeColumn::add_fraction(std::int64_t& instant) {
  const std::string_view text = table_->text_of(fraction_->column);
  const std::optional<std::int64_t> part = part_of_second(text, fraction_->unit);
  if (part && (instant - offset_) % values::nanos_per_second == 0 &&
      !__builtin_add_overflow(instant, *part, &instant)) [[likely]] {
    return true;
  }
  table_->refuse_value(fraction_->column,
                       fmt::format("{} is not a part of a second that can be added to {}. Correct "
                                   "it, or remove the row.",
                                   excerpt(text), excerpt(table_->text_of(column_))));
  return false;
}

}  // namespace tapeline::feeds
