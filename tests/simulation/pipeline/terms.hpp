#pragma once

// A run's day, and the terms of its trades and orders, which follow from their ids.

#include <array>
#include <cstdint>
#include <string>

namespace tapeline::simulation::pipeline {

inline constexpr std::int64_t microsecond = 1'000;
inline constexpr std::int64_t millisecond = 1'000'000;
inline constexpr std::int64_t second = 1'000'000'000;
/// On 2023-11-14, when New York's midnight was at `midnight`.
inline constexpr std::int64_t opening = 1'700'000'000 * second;
inline constexpr std::int64_t midnight = 1'699'938'000 * second;

/// The best bid's price, in ten-thousandths, and its size, and then the same of the best ask.
using Top = std::array<std::int64_t, 4>;

[[nodiscard]] inline std::string symbol_of(std::uint64_t id) { return id % 3 == 0 ? "IBM" : "GE"; }
[[nodiscard]] inline std::string padded_symbol(std::uint64_t id) {
  return (symbol_of(id) + "        ").substr(0, 8);
}
/// In ten-thousandths.
[[nodiscard]] inline std::uint32_t price_of(std::uint64_t id) { return std::uint32_t(id * 7 + 1); }
[[nodiscard]] inline std::uint32_t size_of(std::uint64_t id) { return std::uint32_t(id % 90 + 1); }

struct Order {
  std::uint64_t id = 0;
  bool is_bid = false;
  std::uint64_t price = 0;
};

}  // namespace tapeline::simulation::pipeline
