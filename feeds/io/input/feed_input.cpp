#include "feeds/io/input/feed_input.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

using std::chrono::sys_days;

constexpr std::string_view digits = "0123456789";

unsigned number_at(std::string_view text, std::size_t at, std::size_t size) {
  unsigned number = 0;
  std::from_chars(text.begin() + at, text.begin() + at + size, number);
  return number;
}

void add_if_plausible(std::set<sys_days>& dates, unsigned year, unsigned month, unsigned day) {
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(month), std::chrono::day(day)};
  if (year >= 1990 && year < 2100 && date.ok()) {
    dates.insert(date);
  }
}

/// In `shape`, 9 stands for a digit. No digit may follow it.
bool starts_like(std::string_view text, std::string_view shape) {
  const auto is_digit = [](char letter) { return digits.find(letter) != std::string_view::npos; };
  return text.size() >= shape.size() &&
         std::ranges::equal(shape, text.substr(0, shape.size()),
                            [&](char a, char b) { return a == '9' ? is_digit(b) : a == b; }) &&
         (text.size() == shape.size() || !is_digit(text[shape.size()]));
}

std::set<sys_days> dates_in(std::string_view name) {
  std::set<sys_days> dates;
  if (starts_like(name, "S999999")) {
    add_if_plausible(dates, 2000 + number_at(name, 5, 2), number_at(name, 1, 2),
                     number_at(name, 3, 2));
  }
  for (std::size_t at = name.find_first_of(digits); at != std::string_view::npos;
       at = name.find_first_of(digits, name.find_first_not_of(digits, at))) {
    const std::string_view rest = name.substr(at);
    if (starts_like(rest, "99999999")) {
      add_if_plausible(dates, number_at(rest, 0, 4), number_at(rest, 4, 2), number_at(rest, 6, 2));
      add_if_plausible(dates, number_at(rest, 4, 4), number_at(rest, 0, 2), number_at(rest, 2, 2));
    } else if (starts_like(rest, "9999-99-99") || starts_like(rest, "9999_99_99") ||
               starts_like(rest, "9999.99.99")) {
      add_if_plausible(dates, number_at(rest, 0, 4), number_at(rest, 5, 2), number_at(rest, 8, 2));
    }
  }
  return dates;
}

}  // namespace

std::vector<Diagnostic> FeedInput::losses() const {
  std::vector<Diagnostic> all = findings.losses();
  for (const RecordedRun& run : recordings.all()) {
    std::ranges::copy(run.cut.losses(), std::back_inserter(all));
  }
  return all;
}

std::string with_date(const std::string& name, const FeedOptions& options) {
  if (name.find("{date}") == std::string::npos) {
    return name;
  }
  const std::chrono::year_month_day day(options.date ? *options.date
                                                     : options.exchange_zone().date_at(utc_now()));
  return boost::replace_all_copy(
      name, "{date}",
      fmt::format("{}-{:02}-{:02}", int{day.year()}, unsigned{day.month()}, unsigned{day.day()}));
}

Zone FeedOptions::exchange_zone() const {
  static const std::optional<Zone> new_york = Zone::named("America/New_York");
  if (!zone && !new_york) {
    throw FeedError("the rules of the zone America/New_York are missing. Install tzdata.");
  }
  return zone ? *zone : *new_york;
}

std::optional<sys_days> date_in_name(std::string_view path) {
  for (std::size_t slash = 0; slash != std::string_view::npos; path = path.substr(0, slash)) {
    slash = path.rfind('/');
    const std::set<sys_days> dates = dates_in(path.substr(slash + 1));
    if (!dates.empty()) {
      return dates.size() == 1 ? std::optional(*dates.begin()) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace tapeline::feeds
