#include "feeds/venues/memx/orders.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds::memx {

Orders::Orders(std::pmr::memory_resource* memory)
    : resting_(memory, unguessable()), clears_(memory) {}

RestingOrder Orders::reduce(std::string_view message) noexcept {
  RestingOrder* const order = resting_.find(key_of(message));
  const std::uint32_t shares = shares_taken_by(message);
  if (order == nullptr || order->size <= shares) {
    return remove(message);
  }
  const RestingOrder before = *order;
  order->size -= shares;
  return before;
}

void Orders::clear(std::uint16_t security) {
  constexpr std::size_t least_worth_a_sweep = 4096;
  clears_.resize(std::max(clears_.size(), std::size_t{security} + 1));
  // An old book must be gone before the count wraps, and its number comes round again.
  const bool is_half_way_round = ++clears_[security] % 0x8000 == 0;
  if (is_half_way_round ||
      resting_.size() >= std::max(2 * size_after_sweep_, least_worth_a_sweep)) {
    sweep();
  }
}

void Orders::sweep() {
  OrderMap kept(clears_.get_allocator().resource(), unguessable());
  resting_.for_each([&](OrderMap::Key key, const RestingOrder& order) {
    if (key.book == book_of(static_cast<std::uint16_t>(key.book))) {
      kept.put(key, order);
    }
  });
  resting_ = std::move(kept);
  size_after_sweep_ = resting_.size();
}

}  // namespace tapeline::feeds::memx
