#pragma once

#include <memory_resource>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/feeds/feed_books.hpp>

#include "feeds/venues/iex/messages.hpp"

namespace tapeline::feeds::iex {

/// Keeps the quotes of TOPS, the levels of DEEP and the orders of DEEP+.
class Depth {
 public:
  /// The run must want books. The symbols must outlive it.
  Depth(FeedStream stream, Symbols& symbols)
      : books_(stream.books()), symbols_(&symbols), open_events_(stream.memory()) {}

  /// For any message.
  void apply(const FeedMessage& message);
  /// DEEP+ marks no event's end. Its messages share a time, and are taken to share a packet.
  void end_events();

 private:
  /// False if a price is impossible.
  [[nodiscard]] bool apply_to(FeedBooks::Id book, std::string_view message);

  FeedBooks* books_;
  Symbols* symbols_;
  std::pmr::vector<std::pair<FeedBooks::Id, EventTime>> open_events_;  // All of one time.
};

}  // namespace tapeline::feeds::iex
