#pragma once

// What every message of IEX's feeds shares: a type, a byte of flags, a time and a symbol.

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_map>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::iex {

inline constexpr std::size_t symbol_end = 18;

/// 0 for a message that does nothing to a book.
[[nodiscard]] constexpr std::size_t size_for_books(char type) noexcept {
  switch (type) {
    case 'Q':
      return 42;
    case '8':
    case '5':
      return 30;
    case 'a':
    case 'M':
      return 38;
    case 'R':
      return 26;
    case 'L':
      return 46;
    case 'C':
    case 'O':
      return 18;
    case 'H':
      return 22;
    case 'D':
      return 31;
    default:
      return 0;
  }
}

/// Empty if it is negative or too large.
[[nodiscard]] inline std::optional<std::int64_t> price_at(std::string_view message,
                                                          std::size_t offset) noexcept {
  constexpr std::int64_t unit = Trade::price_scale / 10'000;
  auto price = wire::little<std::int64_t>(message, offset);
  return price < 0 || __builtin_mul_overflow(price, unit, &price) ? std::nullopt
                                                                  : std::optional(price);
}

[[nodiscard]] inline std::int64_t time_of(std::string_view message) noexcept {
  return wire::little<std::int64_t>(message, 2);
}

/// The symbol's eight bytes, as a number that sorts as they do.
[[nodiscard]] inline std::uint64_t symbol_key_of(std::string_view message) noexcept {
  return wire::big<std::uint64_t>(message, 10);
}

class Symbols {
 public:
  struct Symbol {
    std::uint32_t instrument = 0;
    std::optional<FeedBooks::Id> book{};
  };

  explicit Symbols(std::pmr::memory_resource* memory) : known_(memory) {}

  [[nodiscard]] Symbol& of(const FeedMessage& message) {
    const auto bytes = wire::little<std::uint64_t>(message.bytes(), 10);
    auto known = known_.find(bytes);
    if (known == known_.end()) [[unlikely]] {
      // IEX spells symbols as Nasdaq does already.
      known = known_
                  .emplace(bytes,
                           Symbol{message.instrument("IEXG", wire::text(message.bytes(), 10, 8))})
                  .first;
    }
    return known->second;
  }

 private:
  std::pmr::unordered_map<std::uint64_t, Symbol> known_;  // By the symbol's eight bytes.
};

}  // namespace tapeline::feeds::iex
