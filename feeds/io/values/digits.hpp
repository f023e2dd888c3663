#pragma once

// Eight ASCII digits at a time, in one 64-bit word.

#include <bit>
#include <cstdint>
#include <cstring>

namespace tapeline::feeds::digits {

static_assert(std::endian::native == std::endian::little, "the first digit is the low byte");

/// Eight bytes, with each digit turned into its value.
[[nodiscard]] inline std::uint64_t load(const char* text) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof(word));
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

/// Reads 1 to 19 digits that fit an int64. It may load up to 7 bytes past them, and ignores those.
[[nodiscard, gnu::always_inline]] inline bool read_padded(const char* text, std::size_t size,
                                                          std::int64_t& number) noexcept {
  if (size - 1 >= 19) {
    return false;
  }
  // The odd digits come first, shifted up behind zeros.
  const std::size_t odd = ((size - 1) % 8) + 1;
  std::uint64_t word = load(text) << (8 * (8 - odd));
  std::uint64_t faults = non_digits(word);
  std::uint64_t sum = value(word);
  for (std::size_t at = odd; at < size; at += 8) {
    word = load(text + at);
    faults |= non_digits(word);
    sum = (sum * 100'000'000) + value(word);
  }
  number = static_cast<std::int64_t>(sum);
  return faults == 0 && number >= 0;
}

}  // namespace tapeline::feeds::digits
