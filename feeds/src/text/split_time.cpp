#include "text/split_time.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/header.hpp>
#include <tapeline/feeds/detail/text/key_parser.hpp>

#include "text/time_hints.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::string_view remedy =
    "Join them as 2026-03-09T09:30:00, or pass --key to merge on one alone.";

bool adds_a_time(std::string_view name, std::string_view value, std::string_view key) {
  if (named_as_time(name) || written_with_clock(value)) {
    return true;
  }
  // A volume can be as large as an epoch time, but will hardly fall on the row's own date.
  const std::optional<std::int64_t> date = day_of_date(key.substr(0, 10));
  const std::optional<std::int64_t> time = day_of_integer_time(value);
  return date && time && std::abs(*date - *time) <= 1;
}

// 93000 starts again each day, so merging on it alone would mix the days.
bool adds_a_date(std::string_view name, std::string_view value, std::string_view key) {
  if (key_format_of(key).type == KeyType::iso_time) {
    return false;
  }
  const std::optional<std::int64_t> own_day = day_of_integer_time(key);
  if (!own_day) {
    return named_as_date(name) || written_as_date(value);
  }
  // Just after midnight, a count of nanoseconds passes for an epoch time, but of some other year.
  constexpr std::array row_dates{"date", "trade_date"};
  const std::optional<std::int64_t> date = day_of_date(value);
  const Header column{{}, 1, {std::string(name)}};
  return date && std::abs(*date - *own_day) > 7 &&
         std::ranges::any_of(row_dates, [&](const char* row_date) { return column.has(row_date); });
}

}  // namespace

std::optional<std::string> explain_split_time(std::span<const std::string> names,
                                              std::span<const std::string_view> values,
                                              std::size_t key) {
  const bool key_is_date =
      day_of_date(values[key]) || (named_as_date(names[key]) && !named_as_time(names[key]));
  for (std::size_t other = 0; other < names.size(); ++other) {
    if (other == key) {
      continue;
    }
    if (key_is_date && adds_a_time(names[other], values[other], values[key])) {
      return fmt::format(
          "the column {} looks like a date beside a time in {}, so it would not order the rows of "
          "a day. {}",
          excerpt(names[key]), excerpt(names[other]), remedy);
    }
    if (!key_is_date && adds_a_date(names[other], values[other], values[key])) {
      return fmt::format(
          "the column {} looks like a time of day beside a date in {}, which cannot be read yet. "
          "{}",
          excerpt(names[key]), excerpt(names[other]), remedy);
    }
  }
  return std::nullopt;
}

}  // namespace tapeline::feeds
