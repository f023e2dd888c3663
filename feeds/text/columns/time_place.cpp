#include "feeds/text/columns/time_place.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/values/reading.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"

namespace tapeline::feeds {
namespace {

using Columns = std::vector<std::size_t>;

template <class Test>
Columns columns_where(const TableHead& head, Test test) {
  Columns columns;
  for (std::size_t column = 0; column < head.header.names.size(); ++column) {
    if (test(column)) {
      columns.push_back(column);
    }
  }
  return columns;
}

bool holds_dates(const TableHead& head, std::size_t column) {
  return mostly(head.sample[column], written_as_date);
}

// A volume can be as large as an epoch time, but will hardly fall on the row's own date.
bool holds_times_of(const TableHead& head, std::size_t column, std::size_t dates) {
  const std::vector<std::string_view> values = head.sample_of(column);
  TimeReader reader({.times = values}, {});
  const Parsed time = reader.read(values.front());
  const auto date = parse_date(head.sample[dates].front());
  return reader.kind() == TimeKind::epoch && time.ok() && date &&
         std::chrono::abs(Zone().date_at(time.value) - *date) <= std::chrono::days(1);
}

/// A date alone would not order the rows of a day.
Columns times_beside(const TableHead& head, std::size_t dates) {
  return columns_where(head, [&](std::size_t column) {
    const std::vector<std::string>& values = head.sample[column];
    return column != dates && !holds_dates(head, column) &&
           (mostly(values, written_with_clock) ||
            (mostly(values, is_number) &&
             (named_as_time(head.header.names[column]) || holds_times_of(head, column, dates))));
  });
}

bool holds_times(const TableHead& head, std::size_t column) {
  const TimeKind kind = TimeReader({.times = head.sample_of(column)}, {}).kind();
  return kind != TimeKind::other && kind != TimeKind::count;
}

/// With no name that leaves no doubt, every column of clock times has a claim.
Columns possible_times(const TableHead& head) {
  const Columns named = columns_for(head, Role::some_time);
  Columns columns = columns_where(head, [&](std::size_t column) {
    const std::vector<std::string> words = words_of(head.header.names[column]);
    return std::ranges::count(named, column) > 0 ||
           mostly(head.sample[column], written_with_clock) || words.front() == "ts" ||
           words.back() == "ts" || words.front() == "time";
  });
  const auto is_evident = [&](std::size_t column) { return holds_times(head, column); };
  if (std::ranges::any_of(columns, is_evident) || !columns_for(head, Role::date).empty()) {
    std::erase_if(columns, std::not_fn(is_evident));
  }
  return columns;
}

Columns time_candidates(const TableHead& head) {
  Columns columns = columns_for(head, Role::time);
  if (columns.empty()) {
    columns = possible_times(head);
  }
  // A clock of our own is the second choice.
  if (const Columns received = columns_for(head, Role::received);
      columns.size() > 1 && received.size() == 1) {
    std::erase(columns, received.front());
  }
  if (columns.empty()) {
    columns = columns_for(head, Role::date);
  }
  if (columns.size() == 1 && head.has_rows() && holds_dates(head, columns.front())) {
    if (Columns times = times_beside(head, columns.front()); !times.empty()) {
      return times;
    }
  }
  return columns;
}

bool names_another_day(std::string_view name) {
  constexpr std::array<std::string_view, 10> others{"exp",    "ex_", "settle", "matur", "deliver",
                                                    "record", "pay", "value",  "issue", "list"};
  const std::string lower = folded(name);
  return std::ranges::any_of(
      others, [&](std::string_view other) { return lower.find(other) != std::string::npos; });
}

/// A column's sample, read with no help from other columns.
struct SampledTimes {
  SampledTimes(const TextTable& table, std::size_t column) {
    const TimeHints& given = table.options().times;
    const std::vector<std::string_view> texts = table.head().sample_of(column);
    TimeReader reader(
        {.times = texts},
        {.zone = given.zone, .date_order = given.date_order, .mark = table.head().marks[column]});
    kind = reader.kind();
    has_fractions = kind == TimeKind::epoch && reader.unit() < values::nanos_per_second;
    for (const std::string_view text : texts) {
      const Parsed time = times.emplace_back(reader.read(text));
      has_fractions = has_fractions || (time.ok() && time.value % values::nanos_per_second != 0);
    }
  }

  TimeKind kind = TimeKind::other;
  bool has_fractions = false;
  std::vector<Parsed> times;
};

/// Whether each of `fine` lies within the second that `whole` gives beside it.
bool refines(const SampledTimes& fine, const SampledTimes& whole, const Zone& zone) {
  if (!fine.has_fractions || fine.kind == TimeKind::count) {
    return false;
  }
  std::size_t compared = 0;
  for (std::size_t row = 0; row < fine.times.size(); ++row) {
    std::int64_t time = fine.times[row].value;
    if (!fine.times[row].ok() || !whole.times[row].ok() || time <= 0) {
      continue;
    }
    if (whole.kind == TimeKind::time_of_day && fine.kind != whole.kind) {
      time -= zone.midnight_of(zone.date_at(time));
    }
    if (time - time % values::nanos_per_second != whole.times[row].value) {
      return false;
    }
    ++compared;
  }
  return compared > 0;
}

/// Each column of whole seconds gives way to those that tell the same times more finely.
Columns finest_of(const TextTable& table, const Columns& candidates) {
  const TableHead& head = table.head();
  const Columns received = all_columns_for(head, Role::received);
  std::set<std::size_t> finest;
  for (const std::size_t candidate : candidates) {
    Columns finer = columns_where(head, [&](std::size_t column) {
      const std::string& name = head.header.names[column];
      return column != candidate && named_as_time(name) && !names_another_day(name) &&
             std::ranges::count(received, column) == 0;
    });
    if (!finer.empty()) {
      const SampledTimes whole(table, candidate);
      std::erase_if(finer, [&](std::size_t column) {
        return whole.has_fractions ||
               !refines(SampledTimes(table, column), whole, table.options().times.zone);
      });
    }
    finest.insert(finer.begin(), finer.end());
    if (finer.empty()) {
      finest.insert(candidate);
    }
  }
  return {finest.begin(), finest.end()};
}

}  // namespace

std::vector<std::size_t> other_times(const TableHead& head, std::size_t time) {
  Columns columns;
  for (const Role role : {Role::time, Role::received, Role::some_time}) {
    for (const std::size_t column : all_columns_for(head, role)) {
      if (column != time && std::ranges::count(columns, column) == 0 &&
          !names_another_day(head.header.names[column])) {
        columns.push_back(column);
      }
    }
  }
  return columns;
}

std::size_t find_time(TextTable& table, std::string_view remedy) {
  const TableHead& head = table.head();
  if (table.options().time) {
    return head.header.find(*table.options().time, "time=");
  }
  const Columns columns = finest_of(table, time_candidates(head));
  if (columns.size() != 1) {
    throw line_error(table.name(), head.header.line,
                     fmt::format("{} column could be the time: {}. {}",
                                 columns.empty() ? "it is not clear which" : "more than one",
                                 head.header.listed(columns), remedy));
  }
  const std::string& name = head.header.names[columns.front()];
  const bool certain = !columns_for(head, Role::time).empty();
  const Columns others = columns_where(head, [&](std::size_t column) {
    const std::string& other = head.header.names[column];
    if (holds_dates(head, column)) {
      return !certain && column != columns.front() &&
             written_as_date(head.sample[columns.front()].front().substr(0, 10));
    }
    return column != columns.front() && named_as_time(other) && is_known_name(other);
  });
  if (!others.empty() && folded(name) != "ts_event") {
    table.note(fmt::format("the time is taken from {}, not from {}.", excerpt(name),
                           head.header.listed(others)));
  }
  return columns.front();
}

std::optional<std::size_t> find_date_beside(TextTable& table, std::size_t time, bool needed) {
  const TableHead& head = table.head();
  if (table.options().date) {
    return head.header.find(*table.options().date, "date= a date such as 2026-03-09, or");
  }
  Columns columns = columns_for(head, Role::date);
  // "day" may be that of the month.
  std::erase_if(columns, [&](std::size_t column) {
    const bool called_date = folded(head.header.names[column]).find("dat") != std::string::npos;
    return column == time ||
           (!holds_dates(head, column) && (!called_date || table.options().times.date));
  });
  // An evening session trades under the next day's date, so a second date that differs is a doubt.
  if (columns.size() == 1 || !table.options().times.date) {
    const Columns named = columns;
    columns = columns_where(head, [&](std::size_t column) {
      const std::string& name = head.header.names[column];
      if (std::ranges::count(named, column) > 0) {
        return true;
      }
      if (column == time || names_another_day(name) || !holds_dates(head, column)) {
        return false;
      }
      // An order number may happen to spell a date.
      return named.empty()
                 ? !is_number(head.sample[column].front()) || named_as_date(name) ||
                       named_as_time(name)
                 : named_as_date(name) && head.sample[column] != head.sample[named.front()];
    });
  }
  if (columns.size() > 1 && needed) {
    throw line_error(
        table.name(), head.header.line,
        fmt::format("more than one column could be the date of {}: {}. Add ,date=COLUMN to the "
                    "input.",
                    excerpt(head.header.names[time]), head.header.listed(columns)));
  }
  return columns.size() == 1 ? std::optional(columns.front()) : std::nullopt;
}

}  // namespace tapeline::feeds
