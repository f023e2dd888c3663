#include "feeds/text/columns/time_names.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/vocabulary.hpp"

namespace tapeline::feeds {
namespace {

template <std::size_t size>
bool mentions(std::string_view name, const std::array<std::string_view, size>& words) {
  const std::vector<std::string> own = words_of(name);
  return std::ranges::find_first_of(own, words) != own.end();
}

/// From UTC, UTC+8 or GMT-05:00.
std::optional<Zone> offset_in(std::string_view name) {
  const std::string lower = folded(name);
  const std::size_t word = std::min(lower.find("utc"), lower.find("gmt"));
  if (word == std::string::npos) {
    return std::nullopt;
  }
  const std::size_t sign = lower.find_first_not_of(' ', word + 3);
  if (sign == std::string::npos || (lower[sign] != '+' && lower[sign] != '-')) {
    return Zone();
  }
  std::string offset = lower.substr(sign, lower.find_first_not_of("0123456789:", sign + 1) - sign);
  if (offset.size() == 2 || offset.find(':') == 2) {
    offset = fmt::format("{}0{}", offset.front(), offset.substr(1));
  }
  return Zone::named(offset);
}

}  // namespace

std::optional<Zone> zone_of(TextTable& table, const std::string& name) {
  constexpr std::array<std::string_view, 6> new_york{"et", "est", "edt", "eastern", "ny", "york"};
  if (table.options().zone_given) {
    return table.options().times.zone;
  }
  std::optional<Zone> zone =
      mentions(name, new_york) ? Zone::named("America/New_York") : offset_in(name);
  if (zone && zone->name() != "UTC") {
    table.note(fmt::format(
        "times in {} that name no zone are read in {}. For another, add ,tz=ZONE to the input.",
        excerpt(name), zone->name()));
  }
  return zone;
}

bool hints_at_a_zone(std::string_view name) {
  constexpr std::array<std::string_view, 16> zones{
      "ct",  "cst",  "cdt", "central", "chicago", "pt",  "pst", "pacific",
      "cet", "cest", "bst", "london",  "jst",     "hkt", "ist", "sgt"};
  return mentions(name, zones);
}

std::optional<std::int64_t> unit_of_fraction(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 3> units{
      {{" milli* *millisec ms msec ", 1'000'000},
       {" micro* *microsec usec ", 1000},
       {" nano* *nanosec ns nsec ", 1}}};
  for (const auto& [words, unit] : units) {
    if (has_word(name, words)) {
      return unit;
    }
  }
  return std::nullopt;
}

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

std::optional<std::chrono::sys_days> date_in_name(const std::string& path) {
  const std::string name = fmt::format("/{}/", std::filesystem::path(path).filename().string());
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

}  // namespace tapeline::feeds
