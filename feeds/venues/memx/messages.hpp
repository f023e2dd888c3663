#pragma once

// The messages of MEMOIR Depth 1.3. Each has an SBE header and a time, and most then name a
// security by its id. A later version may add templates, and fields at the end of a message.

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tapeline/core/trade.hpp>

#include "feeds/io/bytes/append.hpp"

namespace tapeline::feeds::memx {

/// The feeds share template numbers, so only this tells an order from a quote or a trade.
enum class Schema : std::uint8_t { depth = 2, top = 3, last_sale = 4 };

enum class Template : std::uint8_t {
  directory = 1,
  reg_sho = 2,
  trading_status = 3,
  session_status = 5,
  order_added = 10,
  order_deleted = 11,
  order_reduced = 12,
  order_executed = 13,
  hidden_trade = 14,
  broken_trade = 15,
  corrected_trade = 16,
  clear_book = 18,
  snapshot_complete = 100,
};

inline constexpr std::size_t sbe_header_size = 6;
inline constexpr std::size_t time_end = 14;
inline constexpr std::size_t security_end = 16;
inline constexpr std::size_t order_id_end = 24;
inline constexpr std::size_t added_shares_at = 25;

/// Clients pass over a template that they do not know, and there is none numbered 0.
inline constexpr std::string_view blank_message{"\0\0\0\2\1\3", sbe_header_size};

/// With the header. It is 0 for a template that Depth does not define.
[[nodiscard]] inline std::size_t size_of(Template type) noexcept {
  static constexpr std::array<std::uint8_t, 256> sizes = [] {
    using enum Template;
    constexpr auto layouts =
        std::to_array<std::pair<Template, std::uint8_t>>({{directory, 42},
                                                          {reg_sho, 17},
                                                          {trading_status, 18},
                                                          {session_status, 15},
                                                          {order_added, 37},
                                                          {order_deleted, 24},
                                                          {order_reduced, 28},
                                                          {order_executed, 44},
                                                          {hidden_trade, 36},
                                                          {broken_trade, 36},
                                                          {corrected_trade, 48},
                                                          {clear_book, 16},
                                                          {snapshot_complete, 22}});
    std::array<std::uint8_t, 256> by_number{};
    for (const auto& [one, size] : layouts) {
      by_number[static_cast<std::size_t>(one)] = size;
    }
    return by_number;
  }();
  return sizes[static_cast<std::size_t>(type)];
}

/// Empty unless the message has a header, and is as long as that says.
[[nodiscard]] inline std::optional<Schema> schema_of(std::string_view message) noexcept {
  if (message.size() < sbe_header_size ||
      wire::big<std::uint16_t>(message, 0) != message.size() - sbe_header_size) {
    return std::nullopt;
  }
  return static_cast<Schema>(message[3]);
}

/// The message must have a header.
[[nodiscard]] inline Template template_of(std::string_view message) noexcept {
  return static_cast<Template>(message[2]);
}

/// Whether Depth defines the message, and it is long enough for its template.
[[nodiscard]] inline bool is_whole(std::string_view message) noexcept {
  // For an unknown template the subtraction wraps, and no message is that long.
  return schema_of(message) == Schema::depth && message.size() > size_of(template_of(message)) - 1;
}

/// Whether it is a sound message of Depth with a template that this version lacks.
[[nodiscard]] inline bool is_unknown(std::string_view message) noexcept {
  return schema_of(message) == Schema::depth && size_of(template_of(message)) == 0;
}

[[nodiscard]] constexpr bool bears_trade(Template type) noexcept {
  return type >= Template::order_executed && type <= Template::corrected_trade;
}
[[nodiscard]] constexpr bool names_security(Template type) noexcept {
  return type != Template::session_status && type != Template::snapshot_complete;
}

// From here on a message must have the field that is read.

/// Negative if it is null.
[[nodiscard]] inline std::int64_t time_of(std::string_view message) noexcept {
  return wire::big<std::int64_t>(message, sbe_header_size);
}
[[nodiscard]] inline std::uint16_t security_of(std::string_view message) noexcept {
  return wire::big<std::uint16_t>(message, time_end);
}
[[nodiscard]] inline std::uint64_t order_id_of(std::string_view message) noexcept {
  return wire::big<std::uint64_t>(message, security_end);
}
/// What a reduction or an execution takes from its order.
[[nodiscard]] inline std::uint32_t shares_taken_by(std::string_view message) noexcept {
  return wire::big<std::uint32_t>(message,
                                  template_of(message) == Template::order_executed ? 32 : 24);
}
[[nodiscard]] inline Side side_lettered(char letter) noexcept {
  return static_cast<Side>((letter == 'B' ? 1 : 0) + (letter == 'S' ? 2 : 0));
}
/// Halted, paused and quoting only are all short of trading.
[[nodiscard]] inline bool is_halt(std::string_view trading_status) noexcept {
  return trading_status[security_end] != 'T';
}

/// In Trade::price_scale. Empty if it is null, negative or too large.
[[nodiscard]] inline std::optional<std::int64_t> price_at(std::string_view message,
                                                          std::size_t offset) noexcept {
  constexpr std::int64_t unit = Trade::price_scale / 1'000'000;
  const auto price = wire::big<std::uint64_t>(message, offset);
  return price <= std::numeric_limits<std::int64_t>::max() / unit
             ? std::optional(static_cast<std::int64_t>(price) * unit)
             : std::nullopt;
}

/// A message of Depth. The body begins with its time.
[[nodiscard]] inline std::string message_of(Template type, std::string_view body) {
  std::string message;
  wire::append_big<std::uint16_t>(message, body.size());
  return message.append(1, static_cast<char>(type)).append(blank_message.substr(3)).append(body);
}

}  // namespace tapeline::feeds::memx
