#pragma once

#include <cstdint>

namespace tapeline {

/// What a slot holds. Progress and the end travel in order with the records, so whether a record
/// is late never depends on thread timing.
enum class ItemKind : std::uint8_t {
  record,
  mark,
  skip,  ///< Inside a parallel region: no ordinal below the stamp's will follow on this channel.
  end,
};

/// The word beside a record: its kind, its number within a parallel region, and the ring's lap.
struct Stamp {
  static constexpr std::uint64_t lap_bit = 1;
  static constexpr std::uint64_t kind_bits = 6;
  /// The ordinal of what the end of a channel causes.
  static constexpr std::uint64_t end_ordinal = (std::uint64_t{1} << 60U) - 2;
  /// A skip to this says that the region is paused, and nothing at all will follow.
  static constexpr std::uint64_t pause_ordinal = end_ordinal + 1;

  [[nodiscard]] static constexpr Stamp of(ItemKind kind, std::uint64_t ordinal = 0) noexcept {
    return {(ordinal << 3U) | (static_cast<std::uint64_t>(kind) << 1U)};
  }
  [[nodiscard]] constexpr ItemKind kind() const noexcept {
    return static_cast<ItemKind>((bits & kind_bits) >> 1U);
  }
  /// Counts from 1 within a parallel region, and stays below 2^60; 0 elsewhere.
  [[nodiscard]] constexpr std::uint64_t ordinal() const noexcept { return bits >> 3U; }

  std::uint64_t bits = 0;
};

}  // namespace tapeline
