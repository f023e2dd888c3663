#pragma once

// Runs of ASCII digits, eight at a time where the text is long enough.

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "feeds/io/values/digits.hpp"

namespace tapeline::feeds::values {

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
  const std::size_t start = at;
  for (; at + 8 <= text.size(); at += 8) {
    const std::uint64_t word = digits::load(&text[at]);
    if (digits::non_digits(word) != 0) {
      break;
    }
    value = value * 100'000'000 + digits::value(word);
  }
  // The last load ends with the text, and loses the digits that have been added.
  if (const std::size_t left = text.size() - at; at > start && left - 1 < 7) {
    const std::uint64_t word =
        digits::load(&text[text.size() - 8]) & (~std::uint64_t{0} << (8 * (8 - left)));
    if (digits::non_digits(word) == 0) {
      value = value * static_cast<std::uint64_t>(powers_of_ten[left]) + digits::value(word);
      return text.size();
    }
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
