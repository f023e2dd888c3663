#pragma once

// Eight ASCII digits at a time, in one 64-bit word.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tapeline::feeds::digits {

static_assert(std::endian::native == std::endian::little, "the first digit is the low byte");

[[nodiscard]] constexpr bool is_digit(char letter) noexcept {
  return letter >= '0' && letter <= '9';
}

/// The eight bytes of `text` from `at`, with each digit turned into its value.
[[nodiscard]] inline std::uint64_t load(std::string_view text, std::size_t at = 0) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, text.data() + at, sizeof(word));
  return word ^ 0x3030303030303030U;
}

/// The top bit of each byte that was not a digit. Only the lowest is sure: a carry may set more.
[[nodiscard]] constexpr std::uint64_t non_digits(std::uint64_t word) noexcept {
  return (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
}

/// The number that eight digits spell. Each product adds a lane, scaled, to its neighbour, which
/// joins the digits into pairs, fours and then the whole.
[[nodiscard]] constexpr std::uint64_t value(std::uint64_t word) noexcept {
  word = ((word * ((10U << 8U) + 1)) >> 8U) & 0x00ff00ff00ff00ffU;
  word = ((word * ((100U << 16U) + 1)) >> 16U) & 0x0000ffff0000ffffU;
  return (word * ((std::uint64_t{10'000} << 32U) + 1)) >> 32U;
}

}  // namespace tapeline::feeds::digits
