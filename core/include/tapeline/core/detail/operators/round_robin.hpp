#pragma once

#include <cstddef>
#include <span>

#include <tapeline/core/detail/operators/region_channels.hpp>
#include <tapeline/core/item.hpp>

namespace tapeline::detail {

/// The dispatch style that gives channel 0, 1, ... one record each in turn. It waits for a full
/// channel rather than pass it over, so which channel gets a record never depends on timing.
class RoundRobin {
 public:
  /// Sends records from the front of `batch` and returns how many.
  template <class T>
  std::size_t dispatch(std::span<const Item<T>> batch, RegionChannels<T>& channels) noexcept {
    std::size_t sent = 0;
    while (sent < batch.size() && channels.try_send(turn_, batch[sent].value)) {
      ++sent;
      if (++turn_ == channels.width()) {
        turn_ = 0;
      }
    }
    return sent;
  }

 private:
  std::size_t turn_ = 0;
};

}  // namespace tapeline::detail
