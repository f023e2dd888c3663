#pragma once

// The grammar of a number, apart from what is then made of it.

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/values/digit_words.hpp"
#include "feeds/io/values/number.hpp"

namespace tapeline::feeds::values {

/// The parts of a number. They are views of its text.
struct Numeral {
  /// Any larger exponent is held as this one.
  static constexpr std::int64_t exponent_limit = powers_of_ten[17];

  Fault fault = Fault::none;
  bool negative = false;
  char exponent_letter = '\0';
  std::string_view whole{};  ///< With the marks that group its thousands.
  std::string_view fraction{};
  std::int64_t exponent = 0;

  [[nodiscard]] bool ok() const noexcept { return fault == Fault::none; }

  /// Calls `visit(digit, power)` for each digit from the left, where it counts 10^power.
  void each_digit(auto visit) const {
    std::int64_t power = exponent;
    for (const char letter : whole) {
      power += is_digit(letter) ? 1 : 0;
    }
    for (const std::string_view part : {whole, fraction}) {
      for (const char letter : part) {
        if (is_digit(letter)) {
          visit(static_cast<unsigned>(letter - '0'), --power);
        }
      }
    }
  }
};

[[nodiscard]] Numeral scan_numeral(std::string_view text, DecimalMark mark) noexcept;

/// The number times 10^places. With Fault::too_precise the value is cut towards zero.
[[nodiscard]] Parsed scale(const Numeral& numeral, unsigned places) noexcept;

/// A shortcut to scale(scan_numeral()) for the likes of 123 and -123.45, and nothing for the rest.
[[nodiscard, gnu::always_inline]] inline std::optional<std::int64_t> scale_plain(
    std::string_view text, unsigned places, DecimalMark mark) noexcept {
  const std::size_t start = text.starts_with('-') ? 1 : 0;
  std::uint64_t magnitude = 0;
  const std::size_t whole_end = add_digits(text, start, magnitude);
  std::size_t decimals = 0;
  if (whole_end != text.size()) {
    decimals = text.size() - whole_end - 1;
    if (text[whole_end] != (mark == DecimalMark::comma ? ',' : '.') ||
        (mark == DecimalMark::unknown && decimals == 3) ||
        add_digits(text, whole_end + 1, magnitude) != text.size()) {
      return std::nullopt;
    }
  }
  const std::size_t digits = whole_end - start + decimals;
  std::int64_t value = 0;
  if (digits == 0 || digits > 19 || decimals > places ||
      places - decimals >= powers_of_ten.size() || magnitude >> 63U != 0 ||
      __builtin_mul_overflow(static_cast<std::int64_t>(magnitude), powers_of_ten[places - decimals],
                             &value)) {
    return std::nullopt;
  }
  return start == 0 ? value : -value;
}

}  // namespace tapeline::feeds::values
