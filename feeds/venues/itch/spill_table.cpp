#include "feeds/venues/itch/spill_table.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <tapeline/core/detail/prefetch.hpp>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds::itch {

void SpillTable::insert(std::uint64_t ref, Order order) {
  if (2 * size_ >= slots_.size()) {
    grow();
  }
  if (const Slot waiting = std::exchange(newest_, {ref, order, true}); waiting.used) {
    place(waiting);
  }
  tapeline::detail::prefetch_ahead_to_write(slots_.data(), home_of(ref));
  ++size_;
}

std::optional<Order> SpillTable::take(std::uint64_t ref) noexcept {
  if (size_ == 0) {
    return std::nullopt;
  }
  if (newest_.used && newest_.ref == ref) {
    --size_;
    return std::exchange(newest_, {}).order;
  }
  std::size_t hole = home_of(ref);
  while (slots_[hole].used && slots_[hole].ref != ref) {
    hole = wrapped(hole + 1);
  }
  if (!slots_[hole].used) {
    return std::nullopt;
  }
  const Order order = slots_[hole].order;
  // Each later slot of the run moves back, unless that would put it before its home.
  for (std::size_t next = wrapped(hole + 1); slots_[next].used; next = wrapped(next + 1)) {
    if (wrapped(next - home_of(slots_[next].ref)) >= wrapped(next - hole)) {
      slots_[hole] = slots_[next];
      hole = next;
    }
  }
  slots_[hole].used = false;
  --size_;
  return order;
}

std::size_t SpillTable::home_of(std::uint64_t ref) const noexcept {
  constexpr std::uint64_t odd = 0x9e37'79b9'7f4a'7c15;
  std::uint64_t mixed = ref ^ seed_;
  mixed = (mixed ^ (mixed >> 32U)) * odd;
  mixed = (mixed ^ (mixed >> 29U)) * odd;
  return wrapped(mixed ^ (mixed >> 32U));
}

void SpillTable::place(const Slot& slot) noexcept {
  std::size_t index = home_of(slot.ref);
  while (slots_[index].used) {
    index = wrapped(index + 1);
  }
  slots_[index] = slot;
}

void SpillTable::grow() {
  if (slots_.empty()) {
    // No feed can know either, and they cost no system call.
    seed_ = std::hash<const void*>()(this) ^ static_cast<std::uint64_t>(utc_now());
  }
  const std::size_t count = std::max<std::size_t>(16, 2 * slots_.size());
  const auto old = std::exchange(slots_, std::pmr::vector<Slot>(count, slots_.get_allocator()));
  for (const Slot& slot : old) {
    if (slot.used) {
      place(slot);
    }
  }
}

}  // namespace tapeline::feeds::itch
