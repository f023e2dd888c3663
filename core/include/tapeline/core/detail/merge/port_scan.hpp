#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/detail/merge/port_set.hpp>

namespace tapeline::detail {

struct ScanEnd {
  /// Whether the port is known to have nothing more up to the last key.
  bool complete;
  std::int64_t watermark;
};

/// Visits the records at the head of a port with no window, in place, for as long as they are on
/// time and no later than `last_key`. It looks at no more than `depth` items, and consumes none.
template <class Keys, class Visit>
[[gnu::always_inline]] inline ScanEnd scan_port(const PortSet<Keys>& ports, std::uint32_t port,
                                                std::int64_t last_key, std::size_t depth,
                                                nanoseconds now, Visit&& visit) {
  const auto& state = ports[port];
  std::int64_t watermark = state.watermark;
  auto cursor = state.ring.head();
  for (depth = std::min(depth, state.ring.capacity() + 1); depth != 0; cursor.step(0)) {
    const std::size_t straight = std::min(depth, cursor.slots_before_wrap());
    depth -= straight;
    for (const auto* const stop = &cursor.slot() + straight; cursor.is_before(stop);
         cursor.step_unwrapped()) {
      const auto& item = cursor.slot();
      if (cursor.at_record()) [[likely]] {
        const std::int64_t key = Keys::key(item);
        if (key < watermark || ports.has_bad_time(item)) [[unlikely]] {
          return {false, watermark};
        }
        if (key > last_key) [[unlikely]] {
          return {true, watermark};
        }
        visit(item, key);
        watermark = key;
      } else if (!cursor.ready() || Keys::is_merged(item.stamp.kind())) {
        return {false, watermark};
      } else if (item.stamp.kind() == ItemKind::end) {
        return {true, watermark};
      } else {
        watermark = std::max(watermark, ports.promise(item, now));
      }
    }
  }
  return {false, watermark};
}

}  // namespace tapeline::detail
