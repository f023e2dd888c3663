#pragma once

// The feeds that Nasdaq sends over MoldUDP64. They use the same letters for different messages, so
// a type and a length together tell them apart, and for a few messages only the contents do.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds::nasdaq {

/// Those that can be read.
enum class Feed : std::uint8_t { itch, phlx_trade, phlx_topo };

struct Shape {
  char type;
  std::uint8_t length;
};

inline constexpr auto itch_shapes = std::to_array<Shape>(
    {{'S', 12}, {'R', 39}, {'H', 25}, {'Y', 20}, {'L', 26}, {'V', 35}, {'W', 12}, {'K', 28},
     {'J', 35}, {'h', 21}, {'A', 36}, {'F', 40}, {'E', 31}, {'C', 36}, {'X', 23}, {'D', 19},
     {'U', 35}, {'P', 44}, {'Q', 40}, {'B', 19}, {'I', 50}, {'N', 20}, {'O', 48}});

/// The least length of each type of message, or 0 if there is no such type.
class Lengths {
 public:
  constexpr explicit Lengths(std::span<const Shape> shapes) noexcept {
    for (const Shape shape : shapes) {
      std::uint8_t& least = least_[static_cast<unsigned char>(shape.type)];
      least = least == 0 || shape.length < least ? shape.length : least;
    }
  }
  [[nodiscard]] constexpr std::size_t operator[](char type) const noexcept {
    return least_[static_cast<unsigned char>(type)];
  }

 private:
  std::array<std::uint8_t, 256> least_{};
};

inline constexpr Lengths itch_lengths(itch_shapes);

/// Where ITCH spells a symbol, other feeds have numbers. The message must be long enough for ITCH.
[[nodiscard]] bool has_itch_contents(std::string_view message) noexcept;

/// Protocol::knows for ITCH 5.0 and the two PHLX feeds.
[[nodiscard]] bool belongs_to(Feed feed, std::string_view message) noexcept;

/// The name of a feed other than this one that has the message, or nothing if this one has it.
[[nodiscard]] std::string_view other_feed_with(Feed feed, std::string_view message) noexcept;

/// Keeps from a decoder the messages that it would misread, in a stream that is of its feed.
///
/// ITCH's messages may grow at the tail. The options feeds reuse one another's letters at other
/// lengths, so there a trade must have its exact length, and another feed's message is rejected.
class DialectGuard {
 public:
  explicit DialectGuard(Feed feed) noexcept;

  /// Whether the message is of a known type and has a length that the type can have.
  [[nodiscard]] bool admits(const FeedMessage& message) const {
    const std::string_view bytes = message.bytes();
    return !bytes.empty() && ((*lengths_)[bytes[0]] == bytes.size() || examine(message));
  }

 private:
  [[nodiscard]] bool examine(const FeedMessage& source) const;

  Feed feed_;
  const Lengths* lengths_;
};

/// Protocol::takes_for_trade for both PHLX feeds.
[[nodiscard]] constexpr bool is_trade_or_break(std::string_view message) noexcept {
  return message.starts_with('R') || message.starts_with('X');
}

inline constexpr std::string_view itch_name = "ITCH 5.0";
inline constexpr std::string_view trade_feed_name = "the PHLX Trade Feed 2.1";
inline constexpr std::string_view topo_name = "PHLX TOPO 3.3";

}  // namespace tapeline::feeds::nasdaq
