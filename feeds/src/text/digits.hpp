#pragma once

// Eight ASCII digits at a time, in one 64-bit word.

#include <bit>
#include <cstdint>
#include <cstring>

namespace tapeline::feeds::digits {

static_assert(std::endian::native == std::endian::little, "the first digit is the low byte");

[[nodiscard]] constexpr bool is_digit(char letter) noexcept {
  return letter >= '0' && letter <= '9';
}

/// Eight bytes of text, with each digit turned into its value.
[[nodiscard]] inline std::uint64_t load(const char* text) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof(word));
  return word ^ 0x3030303030303030U;
}

/// The top bit of each byte that was not a digit. Only the lowest is sure: a carry may set more.
[[nodiscard]] constexpr std::uint64_t non_digits(std::uint64_t word) noexcept {
  return (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
}

/// The number that eight digits spell: neighbours are joined into pairs, fours and then the whole.
[[nodiscard]] constexpr std::uint64_t value(std::uint64_t word) noexcept {
  word = ((word * 10) + (word >> 8U)) & 0x00ff00ff00ff00ffU;
  word = ((word * 100) + (word >> 16U)) & 0x0000ffff0000ffffU;
  return ((word * 10'000) + (word >> 32U)) & 0xffffffffU;
}

}  // namespace tapeline::feeds::digits
