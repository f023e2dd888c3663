#pragma once

// What comes before each run of records in a file. docs/internals/tape.md defines it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace tapeline::feeds::tape {

/// Its first byte begins no UTF-8, and its line ends show a transfer in text mode.
inline constexpr std::string_view magic = "\x89TAPE\r\n\x1a";

/// Both ends are included. With no times, `least` is above `greatest`.
struct TimeRange {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();

  void include(std::int64_t time) noexcept {
    least = std::min(least, time);
    greatest = std::max(greatest, time);
  }
};

struct BlockHeader {
  static constexpr std::size_t size = 88;
  static constexpr std::size_t longest_payload = std::size_t{1} << 20U;

  std::uint8_t version = 1;
  bool is_end = false;
  bool lacks_ts_recv = false;  ///< At least one of its trades does.
  bool is_later_loop = false;  ///< Its tape goes on from the one before, as a replay's loops do.
  bool may_have_statuses = false;  ///< Blocks of 0.1.0 do not say.
  std::uint32_t payload_size = 0;
  std::uint64_t blocks_before = 0;
  std::uint64_t trades_before = 0;
  std::uint32_t records = 0;
  std::uint32_t trades = 0;
  TimeRange ts_event{};
  TimeRange ts_recv{};
  std::uint64_t payload_checksum = 0;

  [[nodiscard]] bool follows(const BlockHeader& earlier) const noexcept {
    return blocks_before == earlier.blocks_before + 1 &&
           trades_before == earlier.trades_before + earlier.trades;
  }

  /// Writes `size` bytes.
  void put(char* out) const noexcept;
  /// From the first `size` of `bytes`, unless they are no sound header of a known version.
  [[nodiscard]] static std::optional<BlockHeader> read(std::string_view bytes) noexcept;
};

/// The version of a block of any release that begins `bytes`, if there is enough of one to tell.
[[nodiscard]] std::optional<std::uint8_t> version_of(std::string_view bytes) noexcept;

[[nodiscard]] std::uint64_t checksum(std::string_view bytes) noexcept;

}  // namespace tapeline::feeds::tape
