#pragma once

// A socket does not say who sent a datagram, so a raw recording uses the source address to say how
// the handler came by it. A cut says there what its stream had missed before it. The addresses are
// in 0.0.0.0/8, from which no real packet comes.

#include <cstdint>

namespace tapeline::feeds {

enum class Provenance : std::uint8_t {
  captured,          ///< It is of no raw recording and no cut.
  line,              ///< 0.84.76.1
  line_with_server,  ///< Its gaps are asked for again.
  line_from_first,   ///< So is all of its session that came before.
  recovered,         ///< It came in reply, and is addressed to a line of its feed.
  cut,               ///< It begins by restating its stream, which had missed nothing.
  cut_after_late_join,
  cut_after_gap,
};

[[nodiscard]] constexpr bool is_cut(Provenance provenance) noexcept {
  return provenance >= Provenance::cut;
}

[[nodiscard]] constexpr std::uint32_t source_for(Provenance provenance) noexcept {
  return 0x0054'4c00U + static_cast<std::uint32_t>(provenance);
}

/// `source` is as in a Datagram.
[[nodiscard]] constexpr Provenance provenance_of(std::uint64_t source) noexcept {
  const std::uint64_t number = source - source_for(Provenance::captured);
  return number <= static_cast<std::uint64_t>(Provenance::cut_after_gap)
             ? static_cast<Provenance>(number)
             : Provenance::captured;
}

}  // namespace tapeline::feeds
