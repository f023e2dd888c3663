#pragma once

#include <algorithm>
#include <cstdint>
#include <memory_resource>
#include <numeric>
#include <span>
#include <vector>

#include <tapeline/core/detail/index_set.hpp>

namespace tapeline::detail {

/// The ports that a merge with a hold must look at. A producer on the merge's own thread announces
/// its changes, so its port costs nothing while it is quiet. Every other port is scanned.
class ChangedPorts {
 public:
  ChangedPorts(std::size_t ports, std::pmr::memory_resource* memory)
      : changed(ports, memory), scanned_(ports, memory) {
    std::iota(scanned_.begin(), scanned_.end(), 0U);
  }

  /// Says whether the port's producer will add it to `changed` whenever it writes to its ring.
  void set_announced(std::uint32_t port, bool is_announced) {
    std::erase(scanned_, port);
    if (!is_announced) {
      scanned_.insert(std::ranges::lower_bound(scanned_, port), port);
    }
    changed.add(port);
  }

  [[nodiscard]] std::span<const std::uint32_t> scanned() const noexcept { return scanned_; }

  IndexSet changed;

 private:
  std::pmr::vector<std::uint32_t> scanned_;
};

}  // namespace tapeline::detail
