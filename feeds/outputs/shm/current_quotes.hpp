#pragma once

// The latest quote of each venue and symbol, and the latest NBBO of each symbol, for a reader that
// has missed them. Each has a slot like the ring's, whose stamp is that of its record in the ring.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "feeds/outputs/shm/broadcast_ring.hpp"

namespace tapeline::feeds::shm {

/// The records from before `position` in the ring, in their order. A slot that is being written is
/// passed over, since its new record is still to come.
[[nodiscard]] inline std::vector<Words> current_before(std::span<const Slot<>> slots,
                                                       std::uint64_t position) {
  std::vector<std::pair<std::uint64_t, Words>> found;
  for (const Slot<>& slot : slots) {
    const std::uint64_t stamp = detail::NativeMemory::load(slot.stamp, std::memory_order_acquire);
    if (Words words;
        stamp % 2 == 0 && stamp > 0 && stamp < stamp_of(position) && slot.copy_to(words, stamp)) {
      found.emplace_back(stamp, words);
    }
  }
  std::ranges::sort(found);
  std::vector<Words> records(found.size());
  std::ranges::transform(found, records.begin(), &std::pair<std::uint64_t, Words>::second);
  return records;
}

}  // namespace tapeline::feeds::shm
