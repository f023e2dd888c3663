#pragma once

// Exact numbers. An operation whose result has no place in 127 bits gives nothing.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/text/expressions/expression.hpp"

namespace tapeline::feeds::expressions {

__extension__ using Wide = __int128;

/// It is reduced only when it would otherwise overflow.
struct Fraction {
  Wide top = 0;     ///< Never the lowest Wide, so it can be negated.
  Wide bottom = 1;  ///< Above 0.

  [[nodiscard]] Wide floor() const noexcept {
    return bottom == 1 ? top : (top / bottom) - (top % bottom < 0 ? 1 : 0);
  }
  [[nodiscard]] bool is_whole() const noexcept { return bottom == 1 || top % bottom == 0; }
  [[nodiscard]] Fraction operator-() const noexcept { return {-top, bottom}; }

  friend std::strong_ordering operator<=>(Fraction a, Fraction b) noexcept;
  friend bool operator==(Fraction a, Fraction b) noexcept { return std::is_eq(a <=> b); }
};

[[nodiscard]] std::optional<Fraction> sum(Fraction a, Fraction b) noexcept;
[[nodiscard]] std::optional<Fraction> product(Fraction a, Fraction b) noexcept;
/// `b` must not be 0. A remainder has the sign of `b`.
[[nodiscard]] std::optional<Fraction> quotient(Fraction a, Fraction b) noexcept;
[[nodiscard]] std::optional<Fraction> remainder(Fraction a, Fraction b) noexcept;

/// As outputs spell it: a decimal without trailing zeros.
[[nodiscard]] Outcome spell(Fraction number, std::string& text);
/// An empty text is `unknown`.
[[nodiscard]] Outcome parse(std::string_view text, DecimalMark mark, Fraction& number) noexcept;

}  // namespace tapeline::feeds::expressions
