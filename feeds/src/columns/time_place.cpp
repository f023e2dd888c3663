#include "columns/time_place.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>

#include "columns/value_shapes.hpp"
#include "columns/vocabulary.hpp"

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

}  // namespace

std::size_t find_time(TextTable& table, std::string_view remedy) {
  const TableHead& head = table.head();
  if (table.options().time) {
    return head.header.find(*table.options().time, "time=");
  }
  const Columns columns = time_candidates(head);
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
