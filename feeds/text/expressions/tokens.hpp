#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/expressions/fraction.hpp"

namespace tapeline::feeds::expressions {

struct Token {
  enum class Kind : std::uint8_t { number, text, name, sign, end };

  Kind kind = Kind::end;
  std::size_t at = 0;
  /// Without its quotes. A keyword is a sign, in lower case.
  std::string text{};
  Fraction number{};
};

/// The last is an `end`. Throws ExpressionError.
[[nodiscard]] std::vector<Token> tokens_of(std::string_view text);

}  // namespace tapeline::feeds::expressions
