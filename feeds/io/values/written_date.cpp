#include "feeds/io/values/written_date.hpp"

#include <array>

namespace tapeline::feeds::values {
namespace {

constexpr std::string_view separators = "-/.";

std::optional<int> take_month_name(Scanner& scanner) noexcept {
  constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
  const std::string_view word = scanner.take_letters();
  for (std::size_t month = 0; word.size() >= 3 && month < names.size(); ++month) {
    if (spells(word, names[month].substr(0, word.size()))) {
      return static_cast<int>(month) + 1;
    }
  }
  return std::nullopt;
}

std::optional<int> take_day_or_month(Scanner& scanner) noexcept {
  const std::string_view digits = scanner.take_digits();
  return digits.empty() || digits.size() > 2 ? std::nullopt : std::optional(small_number(digits));
}

bool at_letter(const Scanner& scanner) noexcept {
  return !scanner.done() && is_letter(scanner.rest.front());
}

std::optional<WrittenDate> with_year(Scanner& scanner, WrittenDate date) noexcept {
  // After a space, two digits may as well be the hour of a date with no year: Mar 9 13:10:00.
  const bool spaced = !date.order_open && scanner.take_spaces();
  const std::string_view digits = scanner.take_digits();
  if (digits.size() != 4 && (digits.size() != 2 || spaced)) {
    return std::nullopt;
  }
  date.year = small_number(digits);
  date.short_year = digits.size() == 2;
  date.year_may_lead = date.year_may_lead && date.short_year;
  return date;
}

std::optional<WrittenDate> after_year(Scanner& scanner, int year) noexcept {
  const char separator = scanner.take_one_of(separators);
  const std::optional<int> month =
      at_letter(scanner) ? take_month_name(scanner) : take_day_or_month(scanner);
  if (separator == '\0' || !month || scanner.take_one_of(separators) != separator) {
    return std::nullopt;
  }
  const std::optional<int> day = take_day_or_month(scanner);
  if (!day) {
    return std::nullopt;
  }
  return WrittenDate{.first = *day, .second = *month, .year = year};
}

std::optional<WrittenDate> after_day_or_month(Scanner& scanner, std::string_view lead) noexcept {
  WrittenDate date{.first = small_number(lead), .year_may_lead = lead.size() == 2};
  const char separator = scanner.take_one_of(separators);
  const bool spaced = scanner.take_spaces();
  date.order_open = !at_letter(scanner);
  const std::optional<int> second =
      date.order_open ? take_day_or_month(scanner) : take_month_name(scanner);
  const char next_separator = scanner.take_one_of("-/.,");
  if (!second || (date.order_open && (spaced || separator != next_separator))) {
    return std::nullopt;
  }
  date.second = *second;
  date.dotted = separator == '.';
  return with_year(scanner, date);
}

std::optional<WrittenDate> from_month_name(Scanner& scanner) noexcept {
  const std::optional<int> month = take_month_name(scanner);
  scanner.take_one_of(separators);
  scanner.take_spaces();
  const std::optional<int> day = take_day_or_month(scanner);
  if (!month || !day) {
    return std::nullopt;
  }
  scanner.take_one_of("-/.,");
  return with_year(scanner, {.first = *day, .second = *month});
}

}  // namespace

WrittenDate packed_date(std::string_view digits) noexcept {
  return {.first = small_number(digits.substr(6, 2)),
          .second = small_number(digits.substr(4, 2)),
          .year = small_number(digits.substr(0, 4))};
}

std::optional<WrittenDate> take_date(Scanner& scanner) noexcept {
  const std::string_view lead = scanner.take_digits();
  switch (lead.size()) {
    case 0:
      return from_month_name(scanner);
    case 1:
    case 2:
      return after_day_or_month(scanner, lead);
    case 4:
      return after_year(scanner, small_number(lead));
    case 8:
      return packed_date(lead);
    default:
      return std::nullopt;
  }
}

}  // namespace tapeline::feeds::values
