#pragma once

#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/venues/memx/directory.hpp"
#include "feeds/venues/memx/messages.hpp"

namespace tapeline::feeds::memx {

/// Keeps the books of one session. Each message is an event.
class Depth {
 public:
  /// The run must want books. The directory must outlive it.
  Depth(FeedStream stream, Directory& directory)
      : books_(stream.books()), directory_(&directory), listings_(stream.memory()) {}

  /// For a whole message, after the directory has had it.
  void apply(const FeedMessage& message);
  /// For a message that cannot be read, and is long enough to name a security.
  void lose(const FeedMessage& message);

  /// As FeedBooks'. The message must be long enough for an order's id.
  void prefetch(std::string_view message) const noexcept {
    const std::uint16_t security = security_of(message);
    if (security < listings_.size() && listings_[security].is_open) {
      books_->prefetch(listings_[security].book);
      books_->prefetch_order(listings_[security].book, order_id_of(message));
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
  void add_order(FeedBooks::Id book, std::string_view message);
  void complete(FeedBooks::Id book, const FeedMessage& message);

  FeedBooks* books_;
  Directory* directory_;
  std::pmr::vector<Listing> listings_;  // By security id.
};

}  // namespace tapeline::feeds::memx
