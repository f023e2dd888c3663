#include "feeds/text/taq/clock_text.hpp"

#include <algorithm>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/values/digit_words.hpp"
#include "feeds/io/values/number.hpp"
#include "feeds/io/values/reading.hpp"

namespace tapeline::feeds::taq {
namespace {

using values::add_digits;

constexpr auto second = static_cast<std::uint64_t>(values::nanos_per_second);

std::optional<std::int64_t> clock_at(std::uint64_t hours, std::uint64_t minutes,
                                     std::uint64_t seconds, std::uint64_t nanos) noexcept {
  if (hours > 23 || minutes > 59 || seconds > 59) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(((hours * 60 + minutes) * 60 + seconds) * second + nanos);
}

/// Takes a colon and two digits.
bool take_pair(std::string_view& rest, std::uint64_t& value) noexcept {
  if (!rest.starts_with(':') || add_digits(rest, 1, value) != 3) {
    return false;
  }
  rest.remove_prefix(3);
  return true;
}

/// `rest` is what follows the hours.
std::optional<std::int64_t> parse_written(std::uint64_t hours, std::string_view rest) noexcept {
  std::uint64_t minutes = 0;
  std::uint64_t seconds = 0;
  std::uint64_t nanos = 0;
  if (!take_pair(rest, minutes) || !take_pair(rest, seconds)) {
    return std::nullopt;
  }
  if (rest.starts_with('.') || rest.starts_with(',')) {
    const std::size_t places = add_digits(rest, 1, nanos) - 1;
    if (places == 0 || places > 9) {
      return std::nullopt;
    }
    nanos *= static_cast<std::uint64_t>(values::powers_of_ten[9 - places]);
    rest.remove_prefix(1 + places);
  }
  if ((rest == " AM" || rest == " PM") && hours >= 1 && hours <= 12) {
    return clock_at(hours % 12 + (rest == " PM" ? 12 : 0), minutes, seconds, nanos);
  }
  return rest.empty() ? clock_at(hours, minutes, seconds, nanos) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> parse_clock(std::string_view text) noexcept {
  std::uint64_t number = 0;
  const std::size_t digits = add_digits(text, 0, number);
  const std::string_view rest = text.substr(digits);
  if (digits == 0 || digits > 15) {
    return std::nullopt;
  }
  // A data frame with a missing value writes every integer as 17.0.
  if (rest.empty() || rest == ".0") {
    const std::uint64_t packed = number / second;
    return clock_at(packed / 10'000, packed / 100 % 100, packed % 100, number % second);
  }
  return digits <= 2 ? parse_written(number, rest) : std::nullopt;
}

std::string explain_clock(std::string_view text) {
  if (text.empty()) {
    return "the time is empty. Fill it in, or remove the row.";
  }
  if (is_number(text) && text.find_first_of("eE") != std::string_view::npos) {
    return excerpt(text) +
           " is in scientific notation, as when a spreadsheet rounds a long number and loses its "
           "last digits. Use the original file, or import the column as text and export it again.";
  }
  if (std::ranges::count(text, ':') == 1 && text.find_first_of(".,") != std::string_view::npos) {
    return excerpt(text) +
           " has only minutes and seconds, as when a spreadsheet drops the hour. Use the original "
           "file, or import the column as text and export it again.";
  }
  return excerpt(text) +
         " is not a time of day such as 093000417837000 or 9:30:00.417837. Correct it, or if the "
         "column is no longer TAQ's, add ,feed=table to the input.";
}

}  // namespace tapeline::feeds::taq
