#pragma once

#include <cstdint>
#include <string_view>

namespace tapeline {

/// What a trade's sale conditions let it set in a bar. Each includes those before it.
enum class Eligibility : std::uint8_t {
  nothing,
  volume,  ///< And the vwap.
  range,   ///< The open, the high and the low. Until a trade sets the close, that is the open.
  close,
};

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
  /// False if no trade could set a price, as when all were odd lots. The four prices are then 0.
  bool has_prices = true;

  friend bool operator==(const Bar&, const Bar&) = default;
};

}  // namespace tapeline
