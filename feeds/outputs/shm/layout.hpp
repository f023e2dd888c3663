#pragma once

// The memory behind shm://NAME, which docs/reference/shared-memory.md defines.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <tapeline/core/names.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>

#include "feeds/outputs/shm/broadcast_ring.hpp"

namespace tapeline::feeds::shm {

inline constexpr std::uint64_t magic = 0x0a4d'4853'4550'4154;  // "TAPESHM\n"
/// A tape of trades alone keeps the first. An earlier release would take any other kind for a
/// trade.
inline constexpr std::uint64_t version_of_trades = 1;
inline constexpr std::uint64_t latest_version = 2;

[[nodiscard]] inline std::string file_name(std::string_view name) {
  return std::string("tapeline.tape.").append(name);
}

struct Header {
  std::uint64_t magic;  ///< Written last.
  std::uint64_t version;
  std::uint64_t trade_slots;
  std::uint64_t status_slots;
  std::uint64_t finished;  ///< 1 once the publisher has written all that it will.
  /// How many runs in a row before it published records and then died.
  std::uint64_t dead_runs;
  std::uint64_t waits;  ///< 1 if it waits for the readers that reader_locks.hpp shows it.
  /// 1 if each name ends with a byte for its FeedKind.
  std::uint64_t has_feed_kinds = 0;
  alignas(2 * cache_line) std::uint64_t trades_written = 0;
  alignas(2 * cache_line) std::uint64_t statuses_written = 0;
  alignas(2 * cache_line) std::uint64_t current_slots = 0;  ///< How many are in use.
  std::uint64_t current_before = 0;  ///< They have every record before this one.
};

/// Where each part begins.
struct Layout {
  static constexpr std::size_t trades_at = 4096;
  static constexpr std::size_t most_slots = std::size_t{1} << 30U;
  /// Memory is taken for these two as it is needed.
  static constexpr std::size_t names_size = std::size_t{1} << 30U;
  static constexpr std::size_t most_current = 2 * NameTable::max_instruments;

  [[nodiscard]] static Layout of(const Header& header) noexcept {
    Layout layout;
    layout.statuses_at = trades_at + (header.trade_slots * cache_line);
    layout.conditions_at = layout.statuses_at + (header.status_slots * cache_line);
    layout.names_at = layout.conditions_at + (NameTable::max_conditions * sizeof(std::uint32_t));
    layout.current_at = layout.names_at + names_size;
    layout.end =
        layout.current_at + (header.version > version_of_trades ? most_current * cache_line : 0);
    return layout;
  }

  std::size_t statuses_at = 0;
  std::size_t conditions_at = 0;  ///< For each number, the offset of its name.
  std::size_t names_at = 0;       ///< Each is two lengths of four bytes, two texts and a kind.
  std::size_t current_at = 0;
  std::size_t end = 0;
};
inline constexpr std::size_t name_header_size = 8;
static_assert(FeedKind{1} == FeedKind::direct && FeedKind{2} == FeedKind::consolidated);

template <class T>
[[nodiscard]] std::span<T> part_of(std::span<std::byte> memory, std::size_t at, std::size_t count) {
  return {reinterpret_cast<T*>(&memory[at]), count};
}

/// A status goes before the trade whose number is `trades_before`.
struct PlacedStatus {
  [[nodiscard]] static PlacedStatus of(const Words& words) noexcept {
    return {words[0],
            {std::bit_cast<std::int64_t>(words[1]), words[2], words[3],
             static_cast<std::uint32_t>(words[4]), static_cast<std::uint16_t>(words[4] >> 32U),
             static_cast<StatusKind>(words[4] >> 48U)},
            words[5]};
  }
  [[nodiscard]] Words words() const noexcept {
    return {trades_before,
            std::bit_cast<std::uint64_t>(status.ts_recv),
            status.first,
            status.last,
            status.instrument | (std::uint64_t{status.reason} << 32U) |
                (static_cast<std::uint64_t>(status.kind) << 48U),
            missing_before};
  }

  std::uint64_t trades_before = 0;
  Status status{};
  /// What all earlier gaps lack, so that a reader can tell if it has been lapped past any.
  std::uint64_t missing_before = 0;
};

}  // namespace tapeline::feeds::shm
