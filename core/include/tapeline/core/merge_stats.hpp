#pragma once

#include <cstdint>

namespace tapeline {

/// A merger's counts so far. in = out + rejected + the records now in windows and groups.
struct MergeStats {
  std::uint64_t in = 0;  ///< Taken from the ports' rings.
  std::uint64_t out = 0;
  std::uint64_t rejected = 0;
  std::uint64_t late = 0;      ///< Passed or rejected.
  std::uint64_t bad_time = 0;  ///< Passed or rejected.
  std::uint64_t forced = 0;    ///< Made to leave early by a full buffer.

  friend constexpr bool operator==(const MergeStats&, const MergeStats&) = default;
};

struct PortStats {
  std::uint64_t in = 0;
  std::uint64_t late = 0;
};

}  // namespace tapeline
