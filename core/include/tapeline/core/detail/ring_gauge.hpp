#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/ring.hpp>

namespace tapeline::detail {

enum class RingLevel : std::uint8_t {
  empty,
  flowing,
  backed_up,  ///< At least half full, so its writer may be waiting.
  closed,
};

/// Lets a third thread see how full a ring is, at no cost to its ends. The answer is a guess while
/// either of them moves, and right while neither does.
struct RingGauge {
  template <class T>
  [[nodiscard]] static RingLevel level(const Ring<T>& ring) noexcept {
    const std::size_t size = ring.slots_.size();
    const std::size_t head = NativeMemory::load(ring.head_, std::memory_order_relaxed);
    const auto stamp_at = [&](std::size_t slot) {
      return Stamp{NativeMemory::load(ring.slots_[slot].stamp.bits, std::memory_order_relaxed)};
    };
    // Only the end is ever written just behind the reader, so that slot tells the reader's lap.
    const std::size_t behind = (head == 0 ? size : head) - 1;
    const Stamp last_read = stamp_at(behind);
    if (last_read.kind() == ItemKind::end) {
      return RingLevel::closed;
    }
    const auto holds_item = [&](std::size_t offset) {
      const std::size_t slot = behind + 1 + offset;
      const bool same_lap = ((stamp_at(slot % size).bits ^ last_read.bits) & Stamp::lap_bit) == 0;
      return same_lap == (slot < size);
    };
    if (!holds_item(0)) {
      return RingLevel::empty;
    }
    return holds_item((ring.capacity() - 1) / 2) ? RingLevel::backed_up : RingLevel::flowing;
  }
};

}  // namespace tapeline::detail
