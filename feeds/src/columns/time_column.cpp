#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <tapeline/feeds/detail/columns/time_column.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>

#include "columns/time_place.hpp"
#include "columns/vocabulary.hpp"

namespace tapeline::feeds {
namespace {

template <std::size_t size>
bool mentions(std::string_view name, const std::array<std::string_view, size>& words) {
  const std::vector<std::string> own = words_of(name);
  return std::ranges::find_first_of(own, words) != own.end();
}

Zone zone_of(TextTable& table, const std::string& name) {
  constexpr std::array<std::string_view, 6> new_york{"et", "est", "edt", "eastern", "ny", "york"};
  constexpr std::array<std::string_view, 16> others{
      "ct",  "cst",  "cdt", "central", "chicago", "pt",  "pst", "pacific",
      "cet", "cest", "bst", "london",  "jst",     "hkt", "ist", "sgt"};
  if (table.options().zone_given) {
    return table.options().times.zone;
  }
  if (const std::optional<Zone> zone =
          mentions(name, new_york) ? Zone::named("America/New_York") : std::nullopt) {
    table.note(
        fmt::format("times in {} that name no zone are read as New York's. For another, add "
                    ",tz=ZONE to the input.",
                    excerpt(name)));
    return *zone;
  }
  if (mentions(name, others) || mentions(name, new_york)) {
    table.note(
        fmt::format("{} seems to name a zone, but times that name none are read as UTC. Add "
                    ",tz=ZONE to the input.",
                    excerpt(name)));
  }
  return {};
}

/// From a name such as msOfDay, since such numbers could as well be hours, minutes and seconds.
std::optional<std::int64_t> unit_since_midnight(std::string_view name) {
  using Words = std::array<std::string_view, 3>;
  constexpr std::array<std::pair<Words, std::int64_t>, 4> units{{
      {{"sec", "secs", "seconds"}, 1'000'000'000},
      {{"ms", "millis", "milliseconds"}, 1'000'000},
      {{"us", "micros", "microseconds"}, 1000},
      {{"ns", "nanos", "nanoseconds"}, 1},
  }};
  if (mentions(name, Words{"day", "ofday", "midnight"})) {
    for (const auto& [words, unit] : units) {
      if (mentions(name, words)) {
        return unit;
      }
    }
  }
  return std::nullopt;
}

/// The one date in a name such as trades_20260309.csv or IBM-2026-03-09.csv.
std::optional<std::chrono::sys_days> date_in_name(const std::string& path) {
  const std::string name = "/" + std::filesystem::path(path).filename().string() + "/";
  const auto is_digit = [&](std::size_t at) { return name[at] >= '0' && name[at] <= '9'; };
  std::vector<std::chrono::sys_days> dates;
  for (std::size_t at = 1; at < name.size(); ++at) {
    for (const std::size_t size : {8U, 10U}) {
      if (at + size < name.size() && !is_digit(at - 1) && is_digit(at + 3) &&
          is_digit(at + size - 1) && !is_digit(at + size) &&
          (name.compare(at, 2, "19") == 0 || name.compare(at, 2, "20") == 0)) {
        if (const auto date = parse_date(name.substr(at, size))) {
          dates.push_back(*date);
        }
      }
    }
  }
  return dates.size() == 1 ? std::optional(dates.front()) : std::nullopt;
}

}  // namespace

TimeColumn::TimeColumn(TextTable& table, std::size_t column)
    : table_(&table),
      column_(column),
      offset_(table.options().clock_offset),
      zone_(zone_of(table, table.head().header.names[column])),
      reader_(learn()) {
  const TableHead& head = table.head();
  for (std::size_t row = 0; !first_ && row < head.sample[column].size(); ++row) {
    const Parsed time = corrected(reader_.read(
        head.sample[column][row], date_column_ ? head.sample[*date_column_][row] : std::string()));
    first_ = time.ok() ? std::optional(time.value) : std::nullopt;
  }
  if (first_ && reader_.kind() == TimeKind::calendar) {
    const std::array<std::string_view, 1> first{head.sample[column].front()};
    const auto in = [&](const Zone& zone) {
      TimeReader probe(
          {.times = first},
          {.zone = zone, .date = std::chrono::sys_days(), .date_order = DateOrder::day_first});
      return probe.read(first.front());
    };
    const Parsed in_utc = in(Zone());
    names_no_zone_ = !in_utc.ok() || in_utc.value != in(*Zone::named("+01:00")).value;
  }
}

TimeReader TimeColumn::learn() {
  const TableHead& head = table_->head();
  const std::string& name = head.header.names[column_];
  const std::vector<std::string_view> times = head.sample_of(column_);
  TimeHints hints = table_->options().times;
  hints.zone = zone_;
  hints.mark = head.mark;

  TimeReader alone({name, times}, {.mark = head.mark});
  if (alone.kind() == TimeKind::calendar && !is_number(times.front())) {
    return TimeReader({name, times}, hints);
  }
  if (const std::optional<std::size_t> date = find_date_beside(*table_, column_)) {
    hints.unit = hints.unit ? hints.unit : unit_since_midnight(name);
    TimeReader dated({name, times, head.sample_of(*date)}, hints);
    date_column_ = dated.uses_dates() ? date : std::nullopt;
    return dated;
  }
  if (alone.kind() == TimeKind::time_of_day && !hints.date) {
    hints.date = date_in_name(table_->name());
    if (hints.date) {
      table_->note("the times have no date, so it is taken from the name of the file.");
    }
  }
  return TimeReader({name, times}, hints);
}

bool TimeColumn::read(std::int64_t& instant) {
  const std::string_view text = table_->value(column_);
  const std::string_view date = date_column_ ? table_->value(*date_column_) : std::string_view();
  const Parsed time = corrected(reader_.read(text, date));
  if (!time.ok()) [[unlikely]] {
    table_->refuse_value(column_, reader_.explain(time.fault, text, date));
    return false;
  }
  instant = time.value;
  return true;
}

}  // namespace tapeline::feeds
