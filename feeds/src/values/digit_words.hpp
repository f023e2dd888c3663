#pragma once

// Runs of ASCII digits, eight at a time where the text is long enough.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tapeline::feeds::values {

static_assert(std::endian::native == std::endian::little, "the first digit is the low byte");

inline constexpr auto powers_of_ten = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

[[nodiscard]] constexpr bool is_digit(char letter) noexcept {
  return letter >= '0' && letter <= '9';
}

/// The eight bytes of `text` from `at`, all of which must lie inside it.
[[nodiscard]] inline std::uint64_t load_word(std::string_view text, std::size_t at) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, text.data() + at, sizeof(word));
  return word;
}

/// Appends the digits of `text` from `at` to `value`, which wraps beyond 19 of them, and returns
/// where they end.
[[nodiscard, gnu::always_inline]] inline std::size_t add_digits(std::string_view text,
                                                                std::size_t at,
                                                                std::uint64_t& value) noexcept {
  for (; at + 8 <= text.size(); at += 8) {
    std::uint64_t word = load_word(text, at) ^ 0x3030303030303030U;
    if (((word | (word + 0x7676767676767676U)) & 0x8080808080808080U) != 0) {
      break;
    }
    // Each product adds a lane, scaled, to its neighbour: pairs, then fours, then the whole.
    word = ((word * ((10U << 8U) + 1)) >> 8U) & 0x00ff00ff00ff00ffU;
    word = ((word * ((100U << 16U) + 1)) >> 16U) & 0x0000ffff0000ffffU;
    value = value * 100'000'000 + ((word * ((std::uint64_t{10'000} << 32U) + 1)) >> 32U);
  }
  for (; at < text.size() && is_digit(text[at]); ++at) {
    value = value * 10 + static_cast<std::uint64_t>(text[at] - '0');
  }
  return at;
}

/// The value of at most nine digits.
[[nodiscard]] constexpr int small_number(std::string_view digits) noexcept {
  int value = 0;
  for (const char digit : digits) {
    value = value * 10 + (digit - '0');
  }
  return value;
}

}  // namespace tapeline::feeds::values
