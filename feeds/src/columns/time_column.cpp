#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <tapeline/feeds/detail/columns/time_column.hpp>
#include <tapeline/feeds/detail/feed_error.hpp>

#include "columns/time_names.hpp"
#include "columns/time_place.hpp"
#include "columns/vocabulary.hpp"

namespace tapeline::feeds {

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

TimeColumn::TimeColumn(TextTable& table, std::size_t column)
    : table_(&table),
      column_(column),
      offset_(table.options().clock_offset),
      zone_(zone_of(table, table.head().header.names[column])),
      reader_(learn()) {
  const TableHead& head = table.head();
  std::vector<std::size_t> parts = columns_for(head, Role::time_part);
  std::erase(parts, column);
  if (!parts.empty()) {
    table.note(
        fmt::format("what looks like a part of the time is not used for the order: {}. Join it to "
                    "the time if it matters.",
                    head.header.listed(parts)));
  }
  for (std::size_t row = 0; !first_ && row < head.sample[column].size(); ++row) {
    const Parsed time = corrected(reader_.read(
        head.sample[column][row], date_column_ ? head.sample[*date_column_][row] : std::string()));
    first_ = time.ok() ? std::optional(time.value) : std::nullopt;
  }
  is_blank_so_far_ = std::ranges::all_of(
      head.sample[column], [](const std::string& value) { return trimmed(value).empty(); });
  names_no_zone_ = first_ && reader_.kind() == TimeKind::calendar &&
                   feeds::names_no_zone(head.sample[column].front());
}

TimeHints TimeColumn::given_hints() const {
  TimeHints hints = table_->options().times;
  hints.zone = zone_;
  hints.mark = table_->head().marks[column_];
  return hints;
}

TimeReader TimeColumn::learn() {
  const TableHead& head = table_->head();
  const std::string& name = head.header.names[column_];
  const std::vector<std::string_view> times = head.sample_of(column_);
  TimeHints hints = given_hints();

  const TimeReader alone({name, times}, {.mark = hints.mark});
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
  if (reader.kind() != TimeKind::epoch && reader.kind() != TimeKind::calendar) {
    return false;
  }
  reader_ = std::move(reader);
  is_blank_so_far_ = false;
  return true;
}

bool TimeColumn::read(std::int64_t& instant) {
  const std::string_view text = table_->value(column_);
  const std::string_view date = date_column_ ? table_->value(*date_column_) : std::string_view();
  const Parsed time = corrected(reader_.read(text, date));
  if (!time.ok()) [[unlikely]] {
    if (is_blank_so_far_ && learn_from_first(text)) {
      return read(instant);
    }
    table_->refuse_value(column_, reader_.explain(time.fault, text, date));
    return false;
  }
  instant = time.value;
  return true;
}

}  // namespace tapeline::feeds
