#pragma once

// Numbers as text, eight digits at a time. Each function returns the end of what it wrote, and
// needs `numeral_room` bytes at `out`, since it stores whole words.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tapeline::feeds {

inline constexpr std::size_t numeral_room = 32;

/// The digits of a value below 10^8, one in each byte, with the first in the lowest. The lanes are
/// divided all at once, by multiplications that are exact in this range.
[[nodiscard]] constexpr std::uint64_t spread_digits(std::uint64_t value) noexcept {
  const std::uint64_t fours = (value / 10'000) | ((value % 10'000) << 32U);
  const std::uint64_t hundreds = ((fours * 10'486) >> 20U) & 0x0000'007f'0000'007fU;
  const std::uint64_t pairs = hundreds | ((fours - 100 * hundreds) << 16U);
  const std::uint64_t tens = ((pairs * 103) >> 10U) & 0x000f'000f'000f'000fU;
  return tens | ((pairs - 10 * tens) << 8U);
}

inline char* put_spread_digits(char* out, std::uint64_t digits) noexcept {
  static_assert(std::endian::native == std::endian::little);
  const std::uint64_t letters = digits | 0x3030'3030'3030'3030U;
  std::memcpy(out, &letters, sizeof letters);
  return out + sizeof letters;
}

/// The last `width` digits, from 1 to 8, of a value below 10^8.
inline char* put_padded(char* out, std::uint64_t value, unsigned width) noexcept {
  put_spread_digits(out, spread_digits(value) >> (8 * (8 - width)));
  return out + width;
}

[[gnu::always_inline]] inline char* put_unsigned(char* out, std::uint64_t value) noexcept {
  constexpr std::uint64_t group = 100'000'000;
  const auto put_first_group = [out](std::uint64_t first) {
    const std::uint64_t digits = spread_digits(first);
    constexpr std::uint64_t last_digit = std::uint64_t{1} << 56U;  // It stays even if it is 0.
    const auto zeros = static_cast<unsigned>(std::countr_zero(digits | last_digit)) / 8;
    return put_spread_digits(out, digits >> (8 * zeros)) - zeros;
  };
  if (value < group) {
    return put_first_group(value);
  }
  const std::uint64_t upper = value / group;
  out = upper < group ? put_first_group(upper)
                      : put_padded(put_first_group(upper / group), upper % group, 8);
  return put_padded(out, value % group, 8);
}

/// `units` / `scale`, exactly and without trailing zeros.
template <std::uint64_t scale>
[[gnu::always_inline]] inline char* put_decimal(char* out, std::int64_t units) noexcept {
  constexpr std::uint64_t finest = 1'000'000'000;
  static_assert(finest % scale == 0);
  auto magnitude = static_cast<std::uint64_t>(units);
  if (units < 0) {
    *out++ = '-';
    magnitude = 0 - magnitude;
  }
  out = put_unsigned(out, magnitude / scale);
  const std::uint64_t fraction = magnitude % scale * (finest / scale);
  if (fraction == 0) {
    return out;
  }
  *out++ = '.';
  *out++ = static_cast<char>('0' + fraction / (finest / 10));
  const std::uint64_t digits = spread_digits(fraction % (finest / 10));
  return put_spread_digits(out, digits) - std::countl_zero(digits) / 8;
}

inline char* put_signed(char* out, std::int64_t value) noexcept {
  return put_decimal<1>(out, value);
}

/// Spells numbers whose leading digits seldom change, as those of successive times.
class RunningNumerals {
 public:
  char* put(char* out, std::int64_t value) noexcept {
    constexpr std::uint64_t group = 100'000'000;
    if (value < static_cast<std::int64_t>(group)) [[unlikely]] {
      return put_signed(out, value);
    }
    const std::uint64_t upper = static_cast<std::uint64_t>(value) / group;
    if (upper != upper_) {
      upper_ = upper;
      size_ = static_cast<std::size_t>(put_unsigned(digits_.data(), upper) - digits_.data());
    }
    std::memcpy(out, digits_.data(), 16);
    return put_padded(out + size_, static_cast<std::uint64_t>(value) % group, 8);
  }

 private:
  std::uint64_t upper_ = 0;
  std::size_t size_ = 0;
  std::array<char, numeral_room> digits_{};
};

}  // namespace tapeline::feeds
