#include <algorithm>
#include <utility>

#include <tapeline/core/order_map.hpp>

namespace tapeline {

std::optional<RestingOrder> OrderMap::put(Key key, const RestingOrder& order) {
  if (2 * size_ >= slots_.size()) [[unlikely]] {
    grow();
  }
  const Slot old = std::exchange(slots_[place_of(key)], {key.id, key.book, true, order});
  size_ += old.is_used ? 0 : 1;
  return old.is_used ? std::optional(old.order) : std::nullopt;
}

std::optional<RestingOrder> OrderMap::take(Key key) noexcept {
  if (size_ == 0) {
    return std::nullopt;
  }
  std::size_t hole = place_of(key);
  if (!slots_[hole].is_used) {
    return std::nullopt;
  }
  const RestingOrder order = slots_[hole].order;
  // Each later slot of the run moves back, unless that would put it before its home.
  for (std::size_t next = wrapped(hole + 1); slots_[next].is_used; next = wrapped(next + 1)) {
    if (wrapped(next - home_of(slots_[next].key())) >= wrapped(next - hole)) {
      slots_[hole] = slots_[next];
      hole = next;
    }
  }
  slots_[hole].is_used = false;
  --size_;
  return order;
}

void OrderMap::grow() {
  const std::size_t count = std::max<std::size_t>(16, 2 * slots_.size());
  for (const Slot& slot :
       std::exchange(slots_, std::pmr::vector<Slot>(count, slots_.get_allocator()))) {
    if (slot.is_used) {
      slots_[place_of(slot.key())] = slot;
    }
  }
}

}  // namespace tapeline
