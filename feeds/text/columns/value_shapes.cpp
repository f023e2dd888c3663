#include "feeds/text/columns/value_shapes.hpp"

#include <array>
#include <string>

#include "feeds/io/values/digit_words.hpp"
#include "feeds/io/values/time_reader.hpp"
#include "feeds/text/table/csv_record.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t longest_time = 48;

/// Each run of digits becomes 0, and each run of letters a.
std::string shape_of(std::string_view value) {
  std::string shape;
  for (char letter : value) {
    if (letter >= '0' && letter <= '9') {
      letter = '0';
    } else if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
      letter = 'a';
    }
    if (shape.empty() || shape.back() != letter) {
      shape += letter;
    }
  }
  return shape;
}

}  // namespace

bool written_as_date(std::string_view value) {
  // These may be either of two dates, which parse_date() does not take.
  constexpr std::array shapes{"0/0/0", "0-0-0", "0.0.0", "0-a-0"};
  value = trimmed(value);
  return value.size() >= 6 && value.size() <= longest_time &&
         ((value.size() <= 11 && std::ranges::count(shapes, shape_of(value)) > 0 &&
           !is_number(value)) ||
          parse_date(value).has_value());
}

bool written_with_clock(std::string_view value) {
  if (value.size() > longest_time || value.find(':') == std::string_view::npos) {
    return false;
  }
  // A comma may come after the day or before the fraction. More is a row that is not yet split.
  const std::string shape = shape_of(trimmed(value));
  const std::size_t clock = shape.find("0:0");
  return clock != std::string::npos && shape.find_first_of(";|\t") == std::string::npos &&
         std::ranges::count(shape, ',') <= 1 && shape.find(",a", clock) == std::string::npos &&
         (shape.front() == '0' || shape.starts_with("a 0"));
}

bool looks_like_a_value(std::string_view value) {
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(value, values::is_digit));
  return digits > 0 && (digits == value.size() || is_number(value) || written_with_clock(value) ||
                        written_as_date(value));
}

}  // namespace tapeline::feeds
