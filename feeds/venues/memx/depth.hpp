#pragma once

#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/venues/memx/directory.hpp"
#include "feeds/venues/memx/messages.hpp"

namespace tapeline::feeds::memx {

/// Keeps the books of one session, from the orders that its decoder has for the trades' sake. Each
/// message is an event.
class Depth {
 public:
  /// The run must want books. The directory must outlive it.
  Depth(FeedStream stream, Directory& directory)
      : books_(stream.books()), directory_(&directory), listings_(stream.memory()) {}

  /// For a whole message that the directory and the orders have had. `before` is what its order
  /// was until then.
  void apply(const FeedMessage& message, const RestingOrder& before);
  /// For a message that cannot be read, and is long enough to name a security.
  void lose(const FeedMessage& message);

  /// As FeedBooks'. The message must be as long.
  void prefetch(std::string_view message) const noexcept {
    if (const std::uint16_t security = security_of(message); security < listings_.size()) {
      books_->prefetch(listings_[security].book);
    }
  }

 private:
  struct Listing {
    FeedBooks::Id book{};
    bool is_open = false;
    bool has_had_orders = false;  ///< Since its last clear.
    bool is_halted = true;        ///< As it is until its first status.
  };

  [[nodiscard]] Listing& listing_of(std::uint16_t security) {
    const bool is_open = security < listings_.size() && listings_[security].is_open;
    return is_open ? listings_[security] : open(security);
  }
  Listing& open(std::uint16_t security);
  void list(const FeedMessage& message, Listing& listing);
  void add_shares(FeedBooks::Id book, const RestingOrder& order, std::int64_t shares);
  void complete(FeedBooks::Id book, const FeedMessage& message);

  FeedBooks* books_;
  Directory* directory_;
  std::pmr::vector<Listing> listings_;  // By security id.
};

}  // namespace tapeline::feeds::memx
