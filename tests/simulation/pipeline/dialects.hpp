#pragma once

// How each feed spells a run's messages and packets. None of it uses the code that reads them.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/lines/datagrams.hpp"
#include "simulation/pipeline/terms.hpp"

namespace tapeline::simulation::pipeline {

/// An order that joins or leaves a book, and the top that results.
struct Change {
  std::uint64_t id = 0;  ///< It makes the message unlike any other.
  std::uint64_t time = 0;
  bool adds = false;
  Order order{};
  Top top{};
};

struct Packet {
  std::size_t session = 0;  ///< From 0.
  std::uint64_t sequence = 0;
  std::int64_t sent = 0;
  test::Messages messages{};
  bool ends_session = false;
  bool is_reply = false;
};

struct Dialect {
  enum class Sessions : std::uint8_t {
    named,
    named_with_directory,  ///< Its trades cannot be read without a session's start.
    unnamed,
    unnamed_keeping_orders,
  };

  std::string_view name;
  std::string_view feed;
  Sessions sessions;
  std::string (*trade)(std::uint64_t id, std::uint64_t time);
  /// A message that only tells the time. No two are alike, as on a real feed.
  std::string (*filler)(std::uint64_t id, std::uint64_t time);
  std::string (*packet)(const Packet& packet);
  std::string (*change)(const Change& change) = nullptr;  ///< Null if it has no books.
  /// The messages that begin a session. There are at most four.
  test::Messages (*opening)(std::uint64_t time) = nullptr;
  /// For a feed whose other messages have only the fraction of a second.
  std::string (*second)(std::uint64_t time) = nullptr;
  bool opens_alone = false;  ///< A session's first message has a packet to itself.
  bool names_venues = false;
  bool has_replay = true;

  [[nodiscard]] bool names_sessions() const noexcept { return sessions < Sessions::unnamed; }
};

/// ITCH 5.0 comes twice, then Pillar and IEX, and then the rest.
[[nodiscard]] std::span<const Dialect> dialects();

}  // namespace tapeline::simulation::pipeline
