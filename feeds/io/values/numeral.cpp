#include "feeds/io/values/numeral.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "feeds/io/values/scanner.hpp"

namespace tapeline::feeds::values {
namespace {

constexpr std::array<std::string_view, 8> group_marks{
    ",", ".", " ", "'", no_break_space, narrow_space, "\u2009", "\u2019"};

/// Takes the groups of three that follow the first digits, if there are any.
bool take_groups(Scanner& scanner, std::string_view decimal_mark) noexcept {
  for (const std::string_view mark : group_marks) {
    bool found = false;
    for (Scanner ahead = scanner;
         mark != decimal_mark && ahead.take(mark) && ahead.take_digits().size() == 3;) {
      scanner = ahead;
      found = true;
    }
    if (found) {
      return true;
    }
  }
  return false;
}

bool take_exponent(Scanner& scanner, Numeral& numeral) noexcept {
  numeral.exponent_letter = scanner.take_one_of("eE");
  if (numeral.exponent_letter == '\0') {
    return true;
  }
  const bool negative = scanner.take_sign() < 0;
  const std::string_view digits = scanner.take_digits();
  std::int64_t size = 0;
  for (const char digit : digits) {
    size = std::min(size * 10 + (digit - '0'), Numeral::exponent_limit);
  }
  numeral.exponent = negative ? -size : size;
  return !digits.empty();
}

Numeral scan_with(std::string_view text, std::string_view decimal_mark) noexcept {
  Scanner scanner{text};
  Numeral numeral{.negative = scanner.take_sign() < 0};
  const std::string_view unsigned_text = scanner.rest;
  const std::string_view lead = scanner.take_digits();
  const bool grouped = !lead.empty() && lead.size() <= 3 && lead.front() != '0' &&
                       take_groups(scanner, decimal_mark);
  numeral.whole = unsigned_text.substr(0, unsigned_text.size() - scanner.rest.size());
  if (scanner.take(decimal_mark)) {
    numeral.fraction = scanner.take_digits();
  }
  // Nothing groups the digits before an exponent, so 1,234E+5 has a decimal comma.
  if ((lead.empty() && numeral.fraction.empty()) ||
      (!grouped && !take_exponent(scanner, numeral)) || !scanner.done()) {
    return {.fault = Fault::malformed};
  }
  return numeral;
}

}  // namespace

Numeral scan_numeral(std::string_view text, DecimalMark mark) noexcept {
  text = trimmed(text);
  if (text.empty()) {
    return {.fault = Fault::empty};
  }
  if (mark == DecimalMark::point || mark == DecimalMark::comma) {
    return scan_with(text, mark == DecimalMark::point ? "." : ",");
  }
  const Numeral by_point = scan_with(text, ".");
  const Numeral by_comma = scan_with(text, ",");
  if (!by_point.ok()) {
    return by_comma;
  }
  const bool agree = !by_comma.ok() || by_point.fraction == by_comma.fraction;
  const bool assumed = mark == DecimalMark::assumed_point && !by_point.fraction.empty();
  return agree || assumed ? by_point : Numeral{.fault = Fault::ambiguous_mark};
}

Parsed scale(const Numeral& numeral, unsigned places) noexcept {
  if (!numeral.ok()) {
    return {.fault = numeral.fault};
  }
  // Nineteen digits cannot wrap 64 unsigned bits.
  std::uint64_t magnitude = 0;
  bool too_large = false;
  bool too_precise = false;
  numeral.each_digit([&](unsigned digit, std::int64_t power) {
    power += places;
    if (power < 0) {
      too_precise |= digit != 0;
    } else if (power >= std::ssize(powers_of_ten)) {
      too_large |= digit != 0;
    } else {
      magnitude +=
          digit * static_cast<std::uint64_t>(powers_of_ten[static_cast<std::size_t>(power)]);
    }
  });
  const std::uint64_t limit =
      std::uint64_t{std::numeric_limits<std::int64_t>::max()} + (numeral.negative ? 1 : 0);
  if (too_large || magnitude > limit) {
    return {.fault = Fault::overflow};
  }
  return {.value = static_cast<std::int64_t>(numeral.negative ? 0 - magnitude : magnitude),
          .fault = too_precise ? Fault::too_precise : Fault::none};
}

}  // namespace tapeline::feeds::values
