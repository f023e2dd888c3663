#pragma once

#include <cstdint>

namespace tapeline {

/// Where a merged record came from, and whether it broke the order.
struct Origin {
  std::uint32_t port = 0;
  /// Its key is below its port's watermark, or it sorts before a record that has already left.
  bool late = false;
  /// Its key is more than `max_ahead` past its receive time. Such a record is not also late.
  bool bad_time = false;
};

}  // namespace tapeline
