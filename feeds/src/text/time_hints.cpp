#include "text/time_hints.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <tapeline/feeds/detail/text/key_parser.hpp>

namespace tapeline::feeds {
namespace {

constexpr std::int64_t day = 86'400'000'000'000;

// In lower case. A word ends at anything but a letter, and where camelCase starts another.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  bool after_lower = false;
  for (const char letter : name) {
    const bool upper = letter >= 'A' && letter <= 'Z';
    const bool lower = letter >= 'a' && letter <= 'z';
    if (upper ? after_lower : !lower) {
      words.emplace_back();
    }
    if (upper || lower) {
      words.back() += upper ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    after_lower = lower;
  }
  return words;
}

std::string shape_of(std::string_view value) {
  std::string shape(value);
  std::ranges::replace_if(shape, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
  return shape;
}

std::optional<std::int64_t> day_of_iso_time(std::string_view text) {
  const ParsedKey time = IsoTimeParser().parse(text);
  return time.fault == KeyFault::none ? std::optional(time.value / day) : std::nullopt;
}

std::optional<std::int64_t> day_of_calendar_number(std::string_view value) {
  constexpr std::array<std::size_t, 4> sizes{8, 12, 14, 17};
  if (std::ranges::find(sizes, value.size()) == sizes.end() ||
      parse_integer(value).fault != KeyFault::none ||
      !(value.starts_with("19") || value.starts_with("20"))) {
    return std::nullopt;
  }
  const std::string all = std::string(value) + "000000";
  return day_of_iso_time(fmt::format("{}-{}-{}T{}:{}:{}", all.substr(0, 4), all.substr(4, 2),
                                     all.substr(6, 2), all.substr(8, 2), all.substr(10, 2),
                                     all.substr(12, 2)));
}

}  // namespace

bool named_as_time(std::string_view name) {
  constexpr std::array others{
      "ts", "tm",     "tod",     "hhmm",         "hhmmss", "hour",   "hours",
      "hr", "minute", "minutes", "sec",          "secs",   "second", "seconds",
      "ms", "msec",   "millis",  "milliseconds", "usec",   "micros", "microseconds",
      "ns", "nsec",   "nanos",   "nanoseconds",  "clock",  "epoch",  "utc"};
  return std::ranges::any_of(words_of(name), [&](const std::string& word) {
    return word.starts_with("time") || word.ends_with("time") || word.ends_with("stamp") ||
           std::ranges::find(others, word) != others.end();
  });
}

bool named_as_date(std::string_view name) {
  constexpr std::array others{"day", "dt", "ymd", "yyyymmdd", "tradeday", "tradingday"};
  return std::ranges::any_of(words_of(name), [&](const std::string& word) {
    const bool lookalike = word.ends_with("update") || word.ends_with("idate");
    return (word.ends_with("date") && !lookalike) ||
           std::ranges::find(others, word) != others.end();
  });
}

std::optional<std::int64_t> day_of_date(std::string_view value) {
  if (value.size() == 8) {
    return day_of_calendar_number(value);
  }
  return value.size() == 10 ? day_of_iso_time(value) : std::nullopt;
}

std::optional<std::int64_t> day_of_integer_time(std::string_view value) {
  const ParsedKey number = parse_integer(value);
  if (number.fault != KeyFault::none) {
    return std::nullopt;
  }
  if (const std::optional<std::int64_t> tick = key_format_of(value).tick) {
    return number.value / (day / *tick);
  }
  return value.size() > 8 ? day_of_calendar_number(value) : std::nullopt;
}

bool is_calendar_number(std::string_view value) {
  return day_of_calendar_number(value).has_value();
}

bool written_as_date(std::string_view value) {
  constexpr std::array shapes{"0/0/00",     "0/00/00",    "00/0/00",    "00/00/00",
                              "0/0/0000",   "0/00/0000",  "00/0/0000",  "00/00/0000",
                              "0000/00/00", "00.00.0000", "0000.00.00", "00-00-0000"};
  return day_of_date(value) || std::ranges::find(shapes, shape_of(value)) != shapes.end();
}

bool written_with_clock(std::string_view value) {
  return shape_of(value).find("0:00") != std::string::npos;
}

}  // namespace tapeline::feeds
