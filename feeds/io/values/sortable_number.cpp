// A number is its sign, the power of its first digit, its digits in pairs, and a zero. After a
// minus all but the sign is inverted. No number's bytes start another's, so more keys may follow.

#include <cstdlib>
#include <optional>

#include "feeds/io/values/number.hpp"
#include "feeds/io/values/numeral.hpp"

namespace tapeline::feeds {
namespace {

constexpr char below_zero = 1;
constexpr char zero = 2;
constexpr char above_zero = 3;

void append_power(std::string& bytes, std::int64_t power) {
  if (std::abs(power) < 127) {
    bytes += static_cast<char>(128 + power);
    return;
  }
  bytes += power < 0 ? '\x00' : '\xff';
  for (int shift = 56; shift >= 0; shift -= 8) {
    bytes += static_cast<char>(power >> shift);
  }
}

void append_digits(std::string& bytes, const values::Numeral& numeral, std::int64_t first,
                   std::int64_t last) {
  numeral.each_digit([&](unsigned digit, std::int64_t power) {
    if (power > first || power < last) {
      return;
    }
    if ((first - power) % 2 == 0) {
      bytes += static_cast<char>(1 + digit * 10);
    } else {
      bytes.back() = static_cast<char>(bytes.back() + static_cast<int>(digit));
    }
  });
  bytes += '\0';
}

}  // namespace

Fault append_sortable(std::string& bytes, std::string_view text, DecimalMark mark) {
  const values::Numeral numeral = values::scan_numeral(text, mark);
  if (!numeral.ok()) {
    return numeral.fault;
  }
  std::optional<std::int64_t> first;
  std::int64_t last = 0;
  numeral.each_digit([&](unsigned digit, std::int64_t power) {
    if (digit != 0) {
      first = first.value_or(power);
      last = power;
    }
  });
  if (!first) {
    bytes += zero;
    return Fault::none;
  }
  if (std::abs(numeral.exponent) == values::Numeral::exponent_limit) {
    return Fault::overflow;
  }
  bytes += numeral.negative ? below_zero : above_zero;
  const std::size_t start = bytes.size();
  append_power(bytes, *first);
  append_digits(bytes, numeral, *first, last);
  for (std::size_t at = start; numeral.negative && at < bytes.size(); ++at) {
    bytes[at] = static_cast<char>(~bytes[at]);
  }
  return Fault::none;
}

}  // namespace tapeline::feeds
