#include "feeds/io/values/written_time.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tapeline::feeds::values {
namespace {

/// Each is empty if it was not written.
struct ClockDigits {
  std::string_view hour{};
  std::string_view minute{};
  std::string_view second{};
  std::string_view fraction{};
};

enum class Half : std::uint8_t { unstated, morning, afternoon };

bool all_zeros(std::string_view digits) noexcept {
  return digits.find_first_not_of('0') == std::string_view::npos;
}

Reading reading_of(const ClockDigits& digits, Half half) noexcept {
  if (digits.second.empty() && !digits.fraction.empty()) {
    return {.cause = Cause::cut_hours};
  }
  const std::string_view kept = digits.fraction.substr(0, 9);
  if (!all_zeros(digits.fraction.substr(kept.size()))) {
    return {.cause = Cause::too_precise};
  }
  int hour = small_number(digits.hour);
  if (half != Half::unstated) {
    if (hour > 12 || (hour == 0 && half == Half::afternoon)) {
      return {.cause = Cause::no_such_clock};
    }
    hour = hour % 12 + (half == Half::afternoon ? 12 : 0);
  }
  return clock_reading(hour, small_number(digits.minute), small_number(digits.second),
                       small_number(kept) * powers_of_ten[9 - kept.size()]);
}

/// False if there is a mark with no digits after it.
bool take_fraction(Scanner& scanner, ClockDigits& digits) noexcept {
  if (scanner.take_one_of(".,") == '\0') {
    return true;
  }
  digits.fraction = scanner.take_digits();
  return !digits.fraction.empty();
}

/// NinjaTrader writes ten-millionths of a second after a space.
std::string_view take_ticks(Scanner& scanner) noexcept {
  Scanner ahead = scanner;
  const std::string_view ticks = ahead.take(" ") ? ahead.take_digits() : std::string_view();
  if (ticks.size() != 7) {
    return {};
  }
  scanner = ahead;
  return ticks;
}

/// HHMM, or HHMMSS and then 0, 3, 6 or 9 digits of a fraction.
std::optional<ClockDigits> unpack_clock(std::string_view run, Scanner& scanner) noexcept {
  if (run.size() != 4 && (run.size() < 6 || run.size() > 15 || run.size() % 3 != 0)) {
    return std::nullopt;
  }
  ClockDigits digits{run.substr(0, 2), run.substr(2, 2), run.substr(4, 2)};
  if (run.size() > 6) {
    digits.fraction = run.substr(6);
  } else if (run.size() == 6) {
    digits.fraction = take_ticks(scanner);
    if (digits.fraction.empty() && !take_fraction(scanner, digits)) {
      return std::nullopt;
    }
  }
  return digits;
}

std::optional<ClockDigits> after_colon(std::string_view hour, Scanner& scanner) noexcept {
  ClockDigits digits{hour, scanner.take_digits()};
  const bool has_seconds = scanner.take(":");
  if (has_seconds) {
    digits.second = scanner.take_digits();
  }
  if (digits.minute.size() != 2 || (has_seconds && digits.second.size() != 2) ||
      !take_fraction(scanner, digits)) {
    return std::nullopt;
  }
  return digits;
}

Half take_half(Scanner& scanner) noexcept {
  Scanner ahead = scanner;
  ahead.take_spaces();
  const std::string_view word = ahead.take_letters();
  const bool morning = spells(word, "am") || (spells(word, "a") && ahead.take(".m."));
  if (!morning && !spells(word, "pm") && !(spells(word, "p") && ahead.take(".m."))) {
    return Half::unstated;
  }
  scanner = ahead;
  return morning ? Half::morning : Half::afternoon;
}

bool is_abbreviation(std::string_view word) noexcept {
  return word.size() >= 2 && word.size() <= 5 && word != "AM" && word != "PM" &&
         std::ranges::none_of(word, [](char letter) { return to_lower(letter) == letter; });
}

/// Only those that mean one offset the world over. EST is often written for New York in summer.
std::optional<int> offset_of(std::string_view abbreviation) noexcept {
  constexpr std::array<std::pair<std::string_view, int>, 7> hours{
      {{"EDT", -4}, {"PDT", -7}, {"CEST", 2}, {"HKT", 8}, {"SGT", 8}, {"JST", 9}, {"KST", 9}}};
  for (const auto& [name, ahead] : hours) {
    if (name == abbreviation) {
      return ahead * 3600;
    }
  }
  return std::nullopt;
}

/// False unless all that is left is a zone, or nothing.
bool take_zone(Scanner& scanner, WrittenClock& clock) noexcept {
  scanner.take_spaces();
  if (scanner.done()) {
    return true;
  }
  const std::string_view rest = scanner.rest;
  const std::string_view word = scanner.take_letters();
  if (!word.empty() && scanner.take("/")) {
    clock.zone = rest;
    return true;
  }
  const bool utc = spells(word, "z") || spells(word, "utc") || spells(word, "gmt");
  if (!word.empty() && !utc) {
    clock.offset = offset_of(word);
    clock.abbreviation = clock.offset ? std::string_view() : word;
    return is_abbreviation(word) && scanner.done();
  }
  const bool bare = utc && (word.size() == 1 || scanner.done());
  clock.offset = bare ? 0 : take_offset(scanner);
  // Java adds [Europe/Paris] and Go adds CET, but the offset has said it all.
  if (scanner.done() || (scanner.rest.starts_with('[') && scanner.rest.ends_with(']'))) {
    return clock.offset.has_value();
  }
  return clock.offset && !bare && scanner.take_spaces() &&
         is_abbreviation(scanner.take_letters()) && scanner.done();
}

std::optional<WrittenClock> scan_clock(Scanner scanner, bool may_be_packed,
                                       bool needs_seconds) noexcept {
  const std::string_view run = scanner.take_digits();
  const bool hour_alone = run.size() == 1 || run.size() == 2;
  WrittenClock clock;
  std::optional<ClockDigits> digits;
  if (hour_alone && scanner.take(":")) {
    const std::string_view from_minutes = scanner.rest;
    digits = after_colon(run, scanner);
    clock.within_hour = from_minutes.substr(0, from_minutes.size() - scanner.rest.size());
  } else if (hour_alone) {
    digits = ClockDigits{run};
  } else if (may_be_packed) {
    digits = unpack_clock(run, scanner);
  }
  const Half half = take_half(scanner);
  if (!digits || (digits->minute.empty() && half == Half::unstated) ||
      (needs_seconds && digits->second.empty()) || !take_zone(scanner, clock)) {
    return std::nullopt;
  }
  clock.since_midnight = reading_of(*digits, half);
  return clock;
}

}  // namespace

std::optional<int> take_offset(Scanner& scanner) noexcept {
  const int sign = scanner.take_sign();
  std::string_view hours = scanner.take_digits();
  std::string_view minutes = "00";
  if (hours.size() == 4) {
    minutes = hours.substr(2);
    hours.remove_suffix(2);
  } else if (scanner.take(":")) {
    minutes = scanner.take_digits();
  }
  if (sign == 0 || hours.size() != 2 || minutes.size() != 2 || small_number(hours) > 23 ||
      small_number(minutes) > 59) {
    return std::nullopt;
  }
  return sign * (small_number(hours) * 3600 + small_number(minutes) * 60);
}

WrittenTime scan_time(std::string_view text) noexcept {
  Scanner scanner{text};
  const std::optional<WrittenDate> date = take_date(scanner);
  if (!date) {
    // ISO 8601, kdb+ and pandas each have a prefix for a time of day.
    scanner = {text};
    const bool marked = scanner.take("T") || scanner.take("0D") || scanner.take("0 days ");
    return {.clock = scan_clock(scanner, marked, false)};
  }
  if (scanner.done()) {
    return {.date = date};
  }
  const char separator = scanner.take_one_of("TtD_-:,;");
  const bool spaced = scanner.take_spaces();
  if (separator == '\0' && !spaced) {
    return {};
  }
  // 2026-03-09-05:00 is a date with an offset, not five in the morning.
  const std::optional<WrittenClock> clock = scan_clock(scanner, separator != ',', separator == '-');
  return clock ? WrittenTime{date, clock} : WrittenTime{};
}

WrittenTime scan_calendar_digits(std::string_view text) noexcept {
  Scanner scanner{text};
  const std::string_view run = scanner.take_digits();
  if (run.size() < 8 || !(run.starts_with("19") || run.starts_with("20"))) {
    return {};
  }
  WrittenTime time{.date = packed_date(run)};
  if (run.size() > 8) {
    const std::optional<ClockDigits> digits = unpack_clock(run.substr(8), scanner);
    if (!digits) {
      return {};
    }
    time.clock = WrittenClock{reading_of(*digits, Half::unstated)};
  }
  // A column that has been through floating point ends in .0.
  const bool whole =
      scanner.done() || (scanner.take_one_of(".,") != '\0' && all_zeros(scanner.rest));
  return whole ? time : WrittenTime{};
}

WrittenTime scan_date_cell(std::string_view text) noexcept {
  const WrittenTime digits = scan_calendar_digits(text);
  return digits.date ? digits : scan_time(text);
}

}  // namespace tapeline::feeds::values
