#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <tapeline/feeds/feed_books.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds::phlx {

[[nodiscard]] constexpr bool is_quote(char type) noexcept {
  return type == 'q' || type == 'Q' || type == 'b' || type == 'a' || type == 'B' || type == 'A';
}

/// Applies the top of an option's market. `terms` begin with the condition, and have room for the
/// sides of their type. A side is its price and size, or in version 2.1 five fields that have those
/// second and third.
inline void apply_quote(FeedBooks& books, FeedBooks::Id book, char type, std::string_view terms,
                        bool has_five_fields) {
  const bool is_short = type >= 'a';
  const std::size_t width = is_short ? 2 : 4;
  const auto side = [&](std::size_t number) {
    const std::size_t at = 1 + (width * (has_five_fields ? (5 * number) + 1 : 2 * number));
    if (is_short) {
      return FeedBooks::Quoted{{wire::big<std::uint16_t>(terms, at) * (Trade::price_scale / 100),
                                wire::big<std::uint16_t>(terms, at + width)}};
    }
    return FeedBooks::Quoted{{wire::big<std::uint32_t>(terms, at) * (Trade::price_scale / 10'000),
                              wire::big<std::uint32_t>(terms, at + width)}};
  };
  if (type == 'q' || type == 'Q') {
    books.set_quote(book, side(0), side(1));
  } else if (type == 'b' || type == 'B') {
    books.set_quote(book, side(0), std::nullopt);
  } else {
    books.set_quote(book, std::nullopt, side(0));
  }
  // X says that the ask is not firm, and Y that the bid is not.
  const char condition = terms[0];
  books.set_eligible(book, condition == ' ' || condition == 'X',
                     condition == ' ' || condition == 'Y');
}

}  // namespace tapeline::feeds::phlx
