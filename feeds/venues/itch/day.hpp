#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/order_table.hpp"
#include "feeds/venues/itch/symbol_directory.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"

namespace tapeline::feeds::itch {

/// A message of 5.2 or Plus is one byte and then a message of 5.0, apart from its time and its
/// tail. So what is written for 5.0 serves all three.
enum class Version : std::uint8_t { v5_0, v5_2, plus };

using Order = CompactOrder;

/// Whether a message is of a known type, and long enough for it.
[[nodiscard]] inline bool is_whole(std::string_view message) noexcept {
  const std::size_t least = message.empty() ? 0 : nasdaq::itch_lengths[message[0]];
  return least != 0 && message.size() >= least;
}

// From here on a message must be.

[[nodiscard]] inline std::uint16_t locate_of(std::string_view message) noexcept {
  return wire::big<std::uint16_t>(message, 1);
}
[[nodiscard]] inline std::uint64_t time_of(std::string_view message) noexcept {
  return wire::big<std::uint64_t>(message, 3) & 0xffff'ffff'ffffU;
}
/// TotalView Plus has it in place of the tracking number and the time of day.
[[nodiscard]] inline std::int64_t unix_time_of(std::string_view message) noexcept {
  return wire::big<std::int64_t>(message, 3);
}
[[nodiscard]] inline std::uint64_t ref_of(std::string_view message) noexcept {
  return wire::big<std::uint64_t>(message, 11);
}

// These three take any message that is not empty.

[[nodiscard]] inline bool bears_trade(std::string_view message) noexcept {
  return std::string_view("ECPQB").find(message[0]) != std::string_view::npos;
}
/// Only a day's first message has the event `O`, and only its last has `C`.
[[nodiscard]] inline bool is_event(std::string_view message, char event) noexcept {
  return message.size() >= nasdaq::itch_lengths['S'] && message[0] == 'S' && message[11] == event;
}
[[nodiscard]] inline bool is_add(std::string_view message) noexcept {
  return message[0] == 'A' || message[0] == 'F';
}

inline constexpr std::int64_t price_unit = Trade::price_scale / 10'000;

[[nodiscard]] inline Side side_lettered(char letter) noexcept {
  static constexpr std::array<Side, 256> sides = [] {
    std::array<Side, 256> by_letter{};
    by_letter['B'] = Side::buy;
    by_letter['S'] = Side::sell;
    return by_letter;
  }();
  return sides[static_cast<unsigned char>(letter)];
}

/// What one day's messages have said that its later trades depend on.
struct DayState {
  /// The most of a message that prefetch() reads.
  static constexpr std::size_t prefetch_reach = 27;
  static constexpr std::size_t shortest_order = 19;

  explicit DayState(std::pmr::memory_resource* memory = std::pmr::get_default_resource(),
                    std::string_view venue = {})
      : orders(memory), symbols(memory, venue) {}

  OrderTable orders;
  SymbolDirectory symbols;
  /// Tells apart the sessions of one stream, where its messages name them.
  std::uint16_t session = 0;

  /// Applies an add, delete, replace or partial cancel. False for any other message.
  [[gnu::always_inline]] bool apply_order(std::string_view message) {
    // One look in a table, where comparisons would become a branch for each type.
    static constexpr std::array<nasdaq::Shape, 3> shapes{{{'A', 36}, {'F', 40}, {'D', 19}}};
    static constexpr nasdaq::Lengths adds_and_deletes(shapes);
    if (adds_and_deletes[message[0]] != 0) [[likely]] {
      add_or_delete(message);
    } else if (message[0] == 'U') {
      replace(message);
    } else if (message[0] == 'X') {
      orders.reduce(ref_of(message), wire::big<std::uint32_t>(message, 19));
    } else {
      return false;
    }
    return true;
  }

  /// Fetches what a message will touch. It must be no shorter than `shortest_order`.
  void prefetch(std::string_view message) const noexcept {
    const bool replaces = message[0] == 'U' && message.size() >= prefetch_reach;
    orders.prefetch(ref_of(message));
    orders.prefetch(
        wire::big<std::uint64_t>(message, 11 + (8 * static_cast<std::size_t>(replaces))));
    symbols.prefetch(locate_of(message));
  }

 private:
  [[gnu::always_inline]] void add_or_delete(std::string_view message) {
    const bool adds = message[0] != 'D';
    // A delete ends before the terms of an add, so its own first bytes are read and ignored.
    const char* const terms = &message[19 * static_cast<std::size_t>(adds)];
    const Side side = side_lettered(terms[0]);
    symbols.learn(locate_of(message), terms + 5, adds);
    orders.put_or_erase(adds, ref_of(message),
                        {.price = wire::big<std::uint32_t>(terms + 13),
                         .shares = wire::big<std::uint32_t>(terms + 1),
                         .side = side});
  }

  /// If the old order was never seen, the new one still has a price. Only its side is unknown.
  [[gnu::always_inline]] void replace(std::string_view message) {
    const Side side = orders.take(ref_of(message)).value_or(Order{}).side;
    orders.put_or_erase(true, wire::big<std::uint64_t>(message, 19),
                        {.price = wire::big<std::uint32_t>(message, 31),
                         .shares = wire::big<std::uint32_t>(message, 27),
                         .side = side});
  }
};

}  // namespace tapeline::feeds::itch
