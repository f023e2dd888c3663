#include "feeds/text/expressions/fraction.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "feeds/io/values/numeral.hpp"
#include "feeds/text/table/csv_record.hpp"

namespace tapeline::feeds::expressions {
namespace {

constexpr Wide highest = (((Wide{1} << 126U) - 1) * 2) + 1;

bool is_narrow(Wide value) noexcept { return value == static_cast<std::int64_t>(value); }

// These are false on overflow.
bool multiply(Wide a, Wide b, Wide& result) noexcept {
  if (is_narrow(a) && is_narrow(b)) [[likely]] {
    result = Wide{static_cast<std::int64_t>(a)} * static_cast<std::int64_t>(b);
    return true;
  }
  return !__builtin_mul_overflow(a, b, &result) && result >= -highest;
}
bool add(Wide a, Wide b, Wide& result) noexcept {
  return !__builtin_add_overflow(a, b, &result) && result >= -highest;
}

Wide common_divisor(Wide a, Wide b) noexcept {
  while (b != 0) {
    a = std::exchange(b, a % b);
  }
  return a < 0 ? -a : a;
}

Fraction reduced(Fraction number) noexcept {
  const Wide divisor = common_divisor(number.top, number.bottom);
  return {number.top / divisor, number.bottom / divisor};
}

/// Gives both one bottom, which is the least if need be.
bool align(Fraction& a, Fraction& b, bool least) noexcept {
  if (a.bottom == b.bottom && !least) {
    return true;
  }
  const Fraction x = least ? reduced(a) : a;
  const Fraction y = least ? reduced(b) : b;
  const Wide shared = least ? common_divisor(x.bottom, y.bottom) : 1;
  const Wide for_x = least ? y.bottom / shared : y.bottom;
  const Wide for_y = least ? x.bottom / shared : x.bottom;
  return multiply(x.top, for_x, a.top) && multiply(y.top, for_y, b.top) &&
         multiply(x.bottom, for_x, a.bottom) && multiply(y.bottom, for_y, b.bottom);
}

/// `combine(a, b, result)` works on the tops of aligned fractions.
std::optional<Fraction> aligned(Fraction a, Fraction b, const auto& combine) noexcept {
  for (const bool least : {false, true}) {
    Fraction x = a;
    Fraction y = b;
    if (align(x, y, least) && combine(x.top, y.top, x.top)) {
      return x;
    }
  }
  return std::nullopt;
}

Wide floored_remainder(Wide a, Wide b) noexcept {
  const Wide rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

std::strong_ordering compare(Wide a, Wide b) noexcept {
  if (a == b) {
    return std::strong_ordering::equal;
  }
  return a < b ? std::strong_ordering::less : std::strong_ordering::greater;
}

bool shift(Wide& value, std::int64_t places) noexcept {
  for (; places > 0 && value != 0; --places) {
    if (!multiply(value, 10, value)) {
      return false;
    }
  }
  return true;
}

}  // namespace

// Where the cross products are too wide, the two are compared as continued fractions.
std::strong_ordering operator<=>(Fraction a, Fraction b) noexcept {
  for (;;) {
    if (Wide left = 0, right = 0;
        multiply(a.top, b.bottom, left) && multiply(b.top, a.bottom, right)) [[likely]] {
      return compare(left, right);
    }
    const Wide rest_of_a = floored_remainder(a.top, a.bottom);
    const Wide rest_of_b = floored_remainder(b.top, b.bottom);
    if (a.floor() != b.floor()) {
      return compare(a.floor(), b.floor());
    }
    if (rest_of_a == 0 || rest_of_b == 0) {
      return compare(rest_of_a, rest_of_b);
    }
    a = {std::exchange(b, {a.bottom, rest_of_a}).bottom, rest_of_b};
  }
}

std::optional<Fraction> sum(Fraction a, Fraction b) noexcept { return aligned(a, b, add); }

std::optional<Fraction> product(Fraction a, Fraction b) noexcept {
  Fraction result;
  if (multiply(a.top, b.top, result.top) && multiply(a.bottom, b.bottom, result.bottom))
      [[likely]] {
    return result;
  }
  a = reduced(a);
  b = reduced(b);
  const Fraction x = reduced({a.top, b.bottom});
  const Fraction y = reduced({b.top, a.bottom});
  return multiply(x.top, y.top, result.top) && multiply(x.bottom, y.bottom, result.bottom)
             ? std::optional(result)
             : std::nullopt;
}

std::optional<Fraction> quotient(Fraction a, Fraction b) noexcept {
  return product(a, b.top < 0 ? Fraction{-b.bottom, -b.top} : Fraction{b.bottom, b.top});
}

std::optional<Fraction> remainder(Fraction a, Fraction b) noexcept {
  return aligned(a, b, [](Wide x, Wide y, Wide& rest) {
    rest = floored_remainder(x, y);
    return true;
  });
}

Outcome spell(Fraction number, std::string& text) {
  std::size_t places = 0;
  for (number = number.bottom == 1 ? number : reduced(number); number.bottom != 1; ++places) {
    const Wide shared = common_divisor(number.bottom, 10);
    if (shared == 1) {
      return Outcome::endless_decimal;
    }
    number.bottom /= shared;
    if (!multiply(number.top, 10 / shared, number.top)) {
      return Outcome::too_large;
    }
  }
  text.clear();
  Wide rest = number.top < 0 ? -number.top : number.top;
  for (std::size_t place = 0; rest != 0 || place <= places; ++place, rest /= 10) {
    text.append(place == places && place > 0 ? "." : "")
        .push_back(static_cast<char>('0' + (rest % 10)));
  }
  text.append(number.top < 0 ? "-" : "");
  std::ranges::reverse(text);
  return Outcome::known;
}

Outcome parse(std::string_view text, DecimalMark mark, Fraction& number) noexcept {
  constexpr unsigned usual_places = 6;
  if (const auto units = values::scale_plain(text, usual_places, mark)) [[likely]] {
    number = {*units, values::powers_of_ten[usual_places]};
    return Outcome::known;
  }
  number = {};
  if (trimmed(text).empty()) {
    return Outcome::unknown;
  }
  const values::Numeral numeral = values::scan_numeral(text, mark);
  if (!numeral.ok()) {
    return numeral.fault == Fault::ambiguous_mark ? Outcome::unclear_number : Outcome::no_number;
  }
  Fraction read;
  bool fits = true;
  std::int64_t last_power = 0;
  numeral.each_digit([&](unsigned digit, std::int64_t power) {
    if (digit != 0) {
      fits = fits && shift(read.top, last_power - power) && add(read.top, digit, read.top);
      last_power = power;
    }
  });
  if (!fits || !shift(read.top, last_power) || !shift(read.bottom, -last_power)) {
    return Outcome::too_large;
  }
  number = numeral.negative ? -read : read;
  return Outcome::known;
}

}  // namespace tapeline::feeds::expressions
