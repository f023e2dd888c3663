#pragma once

#include <cstdint>
#include <string_view>

namespace tapeline {

/// One symbol's trades in one interval. Prices and the volume are in a Trade's units.
struct Bar {
  std::int64_t time = 0;      ///< The start of the interval, in nanoseconds UTC.
  std::string_view symbol{};  ///< A view into the NameTable.
  std::int64_t open = 0;
  std::int64_t high = 0;
  std::int64_t low = 0;
  std::int64_t close = 0;
  std::int64_t volume = 0;
  std::int64_t vwap = 0;  ///< Rounded to the nearest unit. It means nothing if there is no volume.

  friend bool operator==(const Bar&, const Bar&) = default;
};

}  // namespace tapeline
