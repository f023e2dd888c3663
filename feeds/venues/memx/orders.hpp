#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

#include <tapeline/core/order_map.hpp>

#include "feeds/venues/memx/messages.hpp"

namespace tapeline::feeds::memx {

/// The terms of a whole message that adds an order. The price is in the feed's units, unchecked.
[[nodiscard]] inline RestingOrder order_added_by(std::string_view message) noexcept {
  const char letter = message[order_id_end];
  return {.price = wire::big<std::int64_t>(message, added_shares_at + 4),
          .size = wire::big<std::uint32_t>(message, added_shares_at),
          .side = static_cast<Side>((letter == 'B' ? 1 : 0) + (letter == 'S' ? 2 : 0))};
}

/// The resting orders of one session. They give an execution its side, and the books their levels.
///
/// Each change takes a whole message, and returns its order as that was before. One that was not
/// there has no side and no shares.
class Orders {
 public:
  explicit Orders(std::pmr::memory_resource* memory);

  RestingOrder add(std::string_view message) {
    return resting_.put(key_of(message), order_added_by(message)).value_or(RestingOrder{});
  }
  RestingOrder remove(std::string_view message) noexcept {
    return resting_.take(key_of(message)).value_or(RestingOrder{});
  }
  /// For a reduction or an execution.
  RestingOrder reduce(std::string_view message) noexcept;
  void clear(std::uint16_t security);

  /// The message must be long enough for an order's id.
  void prefetch(std::string_view message) const noexcept { resting_.prefetch(key_of(message)); }

 private:
  /// A clear cannot search the orders of every security. So it gives its security a new book
  /// number, under which the old orders are not found, and they are swept out now and then.
  [[nodiscard]] std::uint32_t book_of(std::uint16_t security) const noexcept {
    return security + (security < clears_.size() ? std::uint32_t{clears_[security]} << 16U : 0);
  }
  [[nodiscard]] OrderMap::Key key_of(std::string_view message) const noexcept {
    return {order_id_of(message), book_of(security_of(message))};
  }
  void sweep();

  OrderMap resting_;
  std::pmr::vector<std::uint16_t> clears_;  // How many each security has had.
  std::size_t size_after_sweep_ = 0;
};

}  // namespace tapeline::feeds::memx
