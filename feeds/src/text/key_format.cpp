#include <chrono>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/text/key_parser.hpp>

namespace tapeline::feeds {
namespace {

constexpr std::int64_t second = 1'000'000'000;

bool starts_as_iso_date(std::string_view text) noexcept {
  return text.size() > 4 && text.find_first_not_of("0123456789") == 4 && text[4] == '-';
}

bool made_of(std::string_view text, std::string_view letters) noexcept {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

std::string_view explain_malformed(KeyType type, std::string_view text) {
  if (text.empty()) {
    return "is empty. Fill it in, or remove the row.";
  }
  if (type == KeyType::iso_time) {
    return "is not an ISO 8601 time. Write it as 2026-03-09T09:30:00.123456789-04:00; the "
           "fraction and the zone are optional.";
  }
  if (starts_as_iso_date(text)) {
    return "is a time, but the keys above it are integers. Use one kind of key throughout.";
  }
  if (made_of(text, "0123456789+-.eE") && text.find('.') != std::string_view::npos) {
    return "is a decimal, which cannot be a key yet. Write it as an integer in a smaller unit.";
  }
  if (made_of(text, "0123456789:.") && text.find(':') != std::string_view::npos) {
    return "is a time of day with no date, which cannot be a key yet. Write it as "
           "2026-03-09T09:30:00.";
  }
  return "is neither an integer nor an ISO 8601 time such as 2026-03-09T09:30:00Z. Correct it, or "
         "choose another column with --key.";
}

std::string_view explain_fault(KeyFault fault, KeyType type, std::string_view text) {
  switch (fault) {
    case KeyFault::overflow:
      return type == KeyType::integer
                 ? "does not fit a signed 64-bit integer. Correct it, or use a larger unit."
                 : "is outside 1677-09-21 to 2262-04-11, the range of 64-bit nanoseconds. Correct "
                   "it, or remove the row.";
    case KeyFault::no_such_time:
      return "is not a date and time that exists (a leap second has no place in epoch time). "
             "Correct it, or remove the row.";
    case KeyFault::too_precise:
      return "has more than 9 fractional digits. Round it to nanoseconds.";
    default:
      return explain_malformed(type, text);
  }
}

}  // namespace

KeyFormat key_format_of(std::string_view text) noexcept {
  if (starts_as_iso_date(text)) {
    return {.type = KeyType::iso_time, .tick = 1};
  }
  const std::int64_t value = parse_integer(text).value;
  for (std::int64_t tick = second; tick > 0; tick /= 1000) {
    const std::int64_t seconds = value / (second / tick);
    if (seconds >= 500'000'000 && seconds < 5'000'000'000) {
      return {.type = KeyType::integer, .tick = tick};
    }
  }
  return {};
}

std::string_view describe(const KeyFormat& format) noexcept {
  if (format.type == KeyType::iso_time) {
    return "ISO 8601 times";
  }
  switch (format.tick.value_or(0)) {
    case second:
      return "epoch seconds";
    case 1'000'000:
      return "epoch milliseconds";
    case 1000:
      return "epoch microseconds";
    case 1:
      return "epoch nanoseconds";
    default:
      return "integers";
  }
}

std::string show_key(std::int64_t key, KeyType type) {
  if (type == KeyType::integer) {
    return std::to_string(key);
  }
  const std::int64_t fraction = ((key % second) + second) % second;
  const auto time = std::chrono::floor<std::chrono::seconds>(
      std::chrono::sys_time<std::chrono::nanoseconds>(std::chrono::nanoseconds(key)));
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  std::string text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}",
                                 static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                                 static_cast<unsigned>(date.day()), clock.hours().count(),
                                 clock.minutes().count(), clock.seconds().count(), fraction);
  text.erase(fraction == 0 ? text.find('.') : text.find_last_not_of('0') + 1);
  return text + 'Z';
}

std::string explain(KeyFault fault, KeyType type, std::string_view text) {
  return fmt::format("the key {}{}", text.empty() ? "" : excerpt(text) + " ",
                     explain_fault(fault, type, text));
}

}  // namespace tapeline::feeds
