#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>

#include <tapeline/feeds/detail/text/key_parser.hpp>

#include "text/digits.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::size_t date_size = 10;

/// Whether `text` starts as `shape` does, where '0' stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) noexcept {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char letter) {
           return wanted == '0' ? digits::is_digit(letter) : wanted == letter;
         });
}

std::int64_t two_digits(std::string_view text, std::size_t at) noexcept {
  return ((text[at] - '0') * 10) + (text[at + 1] - '0');
}

/// Seconds since 1970 at the start of `YYYY-MM-DD`.
ParsedKey parse_date(std::string_view text) noexcept {
  if (!has_shape(text, "0000-00-00")) {
    return {.fault = KeyFault::malformed};
  }
  const std::chrono::year_month_day date{
      std::chrono::year(static_cast<int>((two_digits(text, 0) * 100) + two_digits(text, 2))),
      std::chrono::month(static_cast<unsigned>(two_digits(text, 5))),
      std::chrono::day(static_cast<unsigned>(two_digits(text, 8)))};
  if (!date.ok()) {
    return {.fault = KeyFault::no_such_time};
  }
  return {.value =
              std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count()};
}

/// Seconds since 1970 at the start of `YYYY-MM-DDThh:mm`.
ParsedKey parse_minute(std::string_view text) noexcept {
  const ParsedKey date = parse_date(text);
  if (date.fault != KeyFault::none) {
    return date;
  }
  const char between = text[date_size];
  const std::string_view clock = text.substr(date_size + 1);
  if ((between != 'T' && between != 't' && between != ' ') || !has_shape(clock, "00:00")) {
    return {.fault = KeyFault::malformed};
  }
  if (two_digits(clock, 0) > 23 || two_digits(clock, 3) > 59) {
    return {.fault = KeyFault::no_such_time};
  }
  return {.value = date.value + (two_digits(clock, 0) * 3600) + (two_digits(clock, 3) * 60)};
}

/// Takes the digits after a decimal point from the front of `text`, as nanoseconds.
ParsedKey take_fraction(std::string_view& text) noexcept {
  constexpr std::size_t most = 9;
  std::int64_t value = 0;
  std::size_t count = 0;
  if (text.size() >= 8) {
    const std::uint64_t word = digits::load(text);
    const std::uint64_t stops = digits::non_digits(word);
    count = static_cast<std::size_t>(std::countr_zero(stops)) / 8;
    // Clearing all from the first other letter on pads the fraction with zeros.
    const std::uint64_t kept = ((stops & (0 - stops)) >> 7U) - 1;
    value = static_cast<std::int64_t>(digits::value(word & kept)) * 10;
    if (count == 8 && text.size() > 8 && digits::is_digit(text[8])) {
      value += text[count++] - '0';
    }
  } else {
    std::int64_t place = nanoseconds_per_second;
    for (; count < text.size() && digits::is_digit(text[count]); ++count) {
      place /= 10;
      value += (text[count] - '0') * place;
    }
  }
  text.remove_prefix(count);
  if (count == most && !text.empty() && digits::is_digit(text.front())) {
    return {.fault = KeyFault::too_precise};
  }
  return {.value = value, .fault = count == 0 ? KeyFault::malformed : KeyFault::none};
}

/// Takes `:ss.fffffffff`, or what there is of it, from the front of `text`, as nanoseconds.
ParsedKey take_seconds(std::string_view& text) noexcept {
  if (text.size() < 3 || text[0] != ':' || !digits::is_digit(text[1]) ||
      !digits::is_digit(text[2])) {
    return {};
  }
  const std::int64_t seconds = two_digits(text, 1);
  if (seconds > 59) {
    return {.fault = KeyFault::no_such_time};
  }
  text.remove_prefix(3);
  ParsedKey result;
  if (text.starts_with('.') || text.starts_with(',')) {
    text.remove_prefix(1);
    result = take_fraction(text);
  }
  result.value += seconds * nanoseconds_per_second;
  return result;
}

/// The seconds by which a zone is ahead of UTC.
ParsedKey parse_zone(std::string_view text) noexcept {
  if (text.starts_with(' ') && text.size() > 1) {
    text.remove_prefix(1);
  }
  if (text.empty() || text == "Z" || text == "z" || text == "UTC") {
    return {};
  }
  const std::size_t size = text.size();
  const bool has_minutes = size == 5 || (size == 6 && text[3] == ':');
  if ((text[0] != '+' && text[0] != '-') || (size != 3 && !has_minutes) ||
      !digits::is_digit(text[1]) || !digits::is_digit(text[2]) ||
      !digits::is_digit(text[size - 2]) || !digits::is_digit(text[size - 1])) {
    return {.fault = KeyFault::malformed};
  }
  const std::int64_t hours = two_digits(text, 1);
  const std::int64_t minutes = has_minutes ? two_digits(text, size - 2) : 0;
  if (hours > 23 || minutes > 59) {
    return {.fault = KeyFault::no_such_time};
  }
  return {.value = ((hours * 3600) + (minutes * 60)) * (text[0] == '-' ? -1 : 1)};
}

/// `nanoseconds` is under a minute.
ParsedKey instant(std::int64_t seconds, std::int64_t nanoseconds) noexcept {
  if (seconds < 0) {
    // Counting back from the next minute reaches the earliest instants without overflowing.
    seconds += 60;
    nanoseconds -= 60 * nanoseconds_per_second;
  }
  std::int64_t value = 0;
  if (__builtin_mul_overflow(seconds, nanoseconds_per_second, &value) ||
      __builtin_add_overflow(value, nanoseconds, &value)) {
    return {.fault = KeyFault::overflow};
  }
  return {.value = value};
}

}  // namespace

ParsedKey IsoTimeParser::parse(std::string_view text) noexcept {
  if (text.size() < minute_text_.size()) [[unlikely]] {
    const ParsedKey date =
        text.size() == date_size ? parse_date(text) : ParsedKey{.fault = KeyFault::malformed};
    return date.fault == KeyFault::none ? instant(date.value, 0) : date;
  }
  if (std::memcmp(text.data(), minute_text_.data(), minute_text_.size()) != 0) [[unlikely]] {
    const ParsedKey minute = parse_minute(text);
    if (minute.fault != KeyFault::none) {
      return minute;
    }
    text.copy(minute_text_.data(), minute_text_.size());
    minute_seconds_ = minute.value;
  }
  text.remove_prefix(minute_text_.size());
  const ParsedKey within_minute = take_seconds(text);
  if (within_minute.fault != KeyFault::none) [[unlikely]] {
    return within_minute;
  }
  const ParsedKey zone = parse_zone(text);
  if (zone.fault != KeyFault::none) [[unlikely]] {
    return zone;
  }
  return instant(minute_seconds_ - zone.value, within_minute.value);
}

}  // namespace tapeline::feeds
