#pragma once

// How the true tables spell their fields.

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

#include "perf/market/listings.hpp"

namespace tapeline::market {

void append_number(std::string& row, std::integral auto number) {
  std::array<char, 20> digits{};
  row.append(digits.data(),
             std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

/// `fraction` is in parts of `one`, which is a power of ten.
inline void append_decimal(std::string& row, std::uint32_t whole, std::uint32_t fraction,
                           std::uint32_t one) {
  append_number(row, whole);
  if (fraction != 0) {
    row += '.';
  }
  for (; fraction != 0; fraction = fraction * 10 % one) {
    row += static_cast<char>('0' + fraction * 10 / one);
  }
}

inline void append_price(std::string& row, Price price) {
  append_decimal(row, price / dollar, price % dollar, dollar);
}

inline void append_flag(std::string& row, std::string_view flag, bool is_set) {
  if (is_set) {
    row.append(row.back() == ',' ? "" : "|").append(flag);
  }
}

}  // namespace tapeline::market
