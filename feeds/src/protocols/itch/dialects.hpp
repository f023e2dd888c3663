#pragma once

// The feeds that Nasdaq sends over MoldUDP64. They use the same letters for different messages, so
// only a type and a length together tell them apart.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <tapeline/feeds/detail/protocols/protocol.hpp>

namespace tapeline::feeds::nasdaq {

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

/// Protocol::knows for ITCH and the two PHLX feeds.
[[nodiscard]] bool belongs_to(Feed feed, std::string_view message) noexcept;

/// Keeps from a decoder the messages that it would misread.
///
/// Another feed's message stops the run, until one that only this feed has proves the stream's
/// kind. After that it is taken for damage and rejected, or in ITCH for a message that has grown.
class DialectGuard {
 public:
  DialectGuard(Feed feed, TradeOutlet& outlet) noexcept;

  /// Whether the message is of a known type and long enough. One that is too short is rejected.
  [[nodiscard]] bool admits(std::string_view message, const Arrival& arrival) {
    return (proven_ && !message.empty() && (*lengths_)[message[0]] == message.size()) ||
           examine(message, arrival);
  }
  void take_as_proven() noexcept { proven_ = true; }
  /// Throws FeedError if the message is one that only Depth of Market 2.1 has.
  void refuse_depth(std::string_view message, const Arrival& arrival) const;

 private:
  bool examine(std::string_view message, const Arrival& arrival);
  [[nodiscard]] FeedInput& origin_of(const Arrival& arrival) const noexcept;
  [[noreturn, gnu::cold]] void refuse(std::string_view message, const Arrival& arrival) const;

  Feed feed_;
  TradeOutlet* outlet_;
  const Lengths* lengths_;
  bool proven_ = false;
};

}  // namespace tapeline::feeds::nasdaq
