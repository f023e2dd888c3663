// Decides what a column of numbers counts. Where two readings fit the sample, it picks neither.

#include <algorithm>
#include <cstdlib>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "feeds/io/values/numeric_time.hpp"
#include "feeds/io/values/scanner.hpp"
#include "feeds/io/values/time_style.hpp"

namespace tapeline::feeds::values {
namespace {

/// A trading day or a settlement date lies this close to the time itself.
constexpr std::int64_t nearby_days = 7;
/// HHMMSS and nine decimals.
constexpr std::size_t clock_digits = 15;

struct Number {
  std::string_view text;
  Numeral numeral;
  std::int64_t whole = 0;           ///< Zero if it is too large.
  std::optional<std::int64_t> day;  ///< The one beside it.
};
using Numbers = std::vector<Number>;

bool most_of(const Numbers& numbers, auto holds) {
  return 2 * std::ranges::count_if(numbers, holds) > std::ssize(numbers);
}

unsigned places_of(std::int64_t unit) {
  const auto* const power = std::ranges::find(powers_of_ten, unit);
  if (power == powers_of_ten.end()) {
    throw std::invalid_argument("the unit of a time must be a power of ten of nanoseconds");
  }
  return static_cast<unsigned>(power - powers_of_ten.begin());
}

/// The window that holds most of the numbers. Zero is a placeholder more often than a time.
std::optional<unsigned> commonest_window(const Numbers& numbers) {
  std::array<std::size_t, 10> votes{};
  std::size_t outside = 0;
  std::optional<unsigned> best;
  for (const Number& number : numbers) {
    if (const std::optional<unsigned> places = window_of(number.whole)) {
      ++votes[*places];
      best = best && votes[*best] >= votes[*places] ? best : places;
    } else if (number.whole != 0) {
      ++outside;
    }
  }
  return best && votes[*best] >= outside ? best : std::nullopt;
}

bool are_calendar_digits(const Numbers& numbers) {
  const auto all_real = std::ranges::all_of(numbers, [](const Number& number) {
    return day_of_calendar_digits(number.text).has_value();
  });
  // Beside another date, 20260309133000 is more likely the nanoseconds since its midnight.
  return !numbers.empty() && all_real && most_of(numbers, [](const Number& number) {
    return !number.day ||
           std::abs(*number.day - *day_of_calendar_digits(number.text)) <= nearby_days;
  });
}

/// YYYYMMDDHH, and YYYYMMDDHHMMSS with two or five more digits, fall in the epoch windows.
bool is_also_calendar_digits(const Number& number) {
  const std::string digits = std::to_string(number.whole) + "0000";
  return number.text.size() + 4 == digits.size() && number.text.size() != 13 &&
         day_of_calendar_digits(std::string_view(digits).substr(0, 14));
}

/// From 00:08 to 01:23, a fine count since midnight passes for epoch seconds or milliseconds. But
/// then it strays from the dates beside it: by decades, or by more from row to row.
bool strays_from_dates(const Numbers& numbers, unsigned places) {
  std::set<std::int64_t> gaps;
  for (const Number& number : numbers) {
    if (places >= 6 && number.day && window_of(number.whole) == places) {
      gaps.insert(number.whole / powers_of_ten[9 - places] / seconds_per_day - *number.day);
    }
  }
  if (gaps.empty()) {
    return false;
  }
  return *gaps.rbegin() - *gaps.begin() > nearby_days || std::abs(*gaps.begin()) > 3653;
}

/// Whether so many seconds end in 00 to 59, and none in 60 to 99, that they are no plain count.
bool skip_as_minutes_do(const std::set<std::int64_t>& seconds) {
  std::set<std::int64_t> minutes;
  std::set<std::int64_t> endings;
  std::size_t count = 0;
  for (const std::int64_t second : seconds) {
    // The sample may start or end anywhere in its outer minutes, so those prove nothing.
    if (second / 100 != *seconds.begin() / 100 && second / 100 != *seconds.rbegin() / 100) {
      minutes.insert(second / 100);
      endings.insert(second % 100);
      ++count;
    }
  }
  return count >= 30 && minutes.size() >= 5 && endings.size() >= 10;
}

bool named_as_packed(std::string_view column) {
  return !std::ranges::search(column, std::string_view("hhmmss"), {}, to_lower).empty();
}

/// The style, if the numbers can be clock digits with these places.
std::optional<TimeStyle> as_packed_clocks(const Numbers& numbers, std::string_view column,
                                          unsigned places) {
  std::set<std::int64_t> seconds;
  std::size_t bad = 0;
  bool proven = named_as_packed(column);
  for (const Number& number : numbers) {
    const Parsed packed = scale(number.numeral, places);
    if (!packed.ok() || unpack_time_of_day(packed.value).cause == Cause::no_such_clock) {
      ++bad;
      continue;
    }
    seconds.insert(packed.value / nanos_per_second);
    // A count since midnight stays under 86,400 seconds, and is not padded to six digits.
    proven = proven || number.numeral.whole.size() == clock_digits - places ||
             packed.value / nanos_per_second >= seconds_per_day;
  }
  if (2 * bad >= numbers.size() || bad > std::max<std::size_t>(1, numbers.size() / 20)) {
    return std::nullopt;
  }
  proven = proven || (bad == 0 && skip_as_minutes_do(seconds));
  return TimeStyle{.layout = proven ? Layout::packed_clocks : Layout::unclear_clocks,
                   .places = places};
}

/// The width that the numbers have, if some are filled to it with zeros.
std::optional<std::size_t> padded_width(const Numbers& numbers) {
  const auto padded = std::ranges::find_if(numbers, [](const Number& number) {
    return number.numeral.whole.size() > 1 && number.numeral.whole.front() == '0';
  });
  const auto is_as_wide = [&](const Number& number) {
    return number.numeral.whole.size() == padded->numeral.whole.size();
  };
  return padded != numbers.end() && most_of(numbers, is_as_wide)
             ? std::optional(padded->numeral.whole.size())
             : std::nullopt;
}

/// Padded digits begin with the hour, however small they are as a number.
std::optional<TimeStyle> learn_packed_clocks(const Numbers& numbers, std::string_view column) {
  const std::optional<std::size_t> width = padded_width(numbers);
  std::optional<TimeStyle> style;
  for (const unsigned places : {9U, 6U, 3U, 0U}) {
    if (!style && (!width || *width == clock_digits - places)) {
      style = as_packed_clocks(numbers, column, places);
    }
  }
  return style;
}

TimeStyle style_of(const Numbers& numbers, const TimeSample& sample, const TimeHints& hints) {
  const bool dated = hints.date || !sample.dates.empty();
  if (hints.clock_decimals) {
    const auto places = static_cast<unsigned>(9 - *hints.clock_decimals);
    // Another column of the same table may hold epoch times.
    if (!most_of(numbers, [&](const Number& number) {
          return number.numeral.whole.size() > clock_digits - places;
        })) {
      return {.layout = Layout::packed_clocks, .places = places};
    }
  }
  if (hints.unit) {
    const unsigned places = places_of(*hints.unit);
    const bool counts_years = most_of(numbers, [&](const Number& number) {
      return number.whole >= powers_of_ten[17] / *hints.unit;
    });
    return {.layout = dated && !counts_years ? Layout::since_midnight : Layout::epoch,
            .places = places};
  }
  const std::optional<TimeStyle> clocks =
      dated ? learn_packed_clocks(numbers, sample.column) : std::nullopt;
  if (clocks && padded_width(numbers)) {
    return *clocks;
  }
  if (are_calendar_digits(numbers)) {
    return {.layout = Layout::calendar_digits};
  }
  if (const std::optional<unsigned> places = commonest_window(numbers)) {
    if (std::ranges::all_of(numbers, is_also_calendar_digits)) {
      return {.layout = Layout::epoch_or_digits};
    }
    if (!strays_from_dates(numbers, *places)) {
      return {.layout = Layout::epoch, .places = *places};
    }
  }
  return clocks.value_or(TimeStyle{.layout = dated ? Layout::unclear_clocks : Layout::count});
}

}  // namespace

TimeStyle learn_numeric_style(const TimeSample& sample, const TimeHints& hints,
                              const DateResolver& dates) {
  Numbers numbers;
  for (std::size_t row = 0; row < sample.times.size(); ++row) {
    const std::string_view text = trimmed(sample.times[row]);
    if (const Numeral numeral = scan_time_numeral(text, hints.mark); numeral.ok()) {
      numbers.push_back(
          {text, numeral, scale(numeral, 0).value, day_beside(sample, row, hints, dates)});
    }
  }
  TimeStyle style = style_of(numbers, sample, hints);
  style.full_digits =
      most_of(numbers, [](const Number& number) { return !lacks_digits(number.numeral); });
  return style;
}

}  // namespace tapeline::feeds::values
