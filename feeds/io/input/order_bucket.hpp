#pragma once

#include <array>
#include <cstdint>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

struct CompactOrder {
  std::uint32_t price = 0;  ///< Or, if a feed must keep more, where it keeps that.
  std::uint32_t shares = 0;
  Side side = Side::unknown;  ///< The order's own, not the aggressor's.

  friend bool operator==(const CompactOrder&, const CompactOrder&) = default;
};

/// Four orders in one cache line, field by field, so that all four are searched without a branch.
/// A bucket of zeros is empty. Searches give one bit for each slot.
struct alignas(64) OrderBucket {
  static constexpr unsigned slots = 4;
  /// The side takes the other two bits of their word.
  static constexpr std::uint32_t most_shares = (1U << 30U) - 1;

  using Lanes = std::array<std::uint32_t, slots>;

  Lanes ref_low;
  Lanes ref_high;
  Lanes price;
  Lanes state;  ///< Shares and side; 0 in a free slot.

  [[nodiscard]] static std::uint32_t state_of(CompactOrder order) noexcept {
    return (order.shares << 2U) | (static_cast<std::uint32_t>(order.side) + 1);
  }

  [[nodiscard]] unsigned free_slots() const noexcept { return equal(state, 0); }
  [[nodiscard]] unsigned slots_of(std::uint64_t ref) const noexcept {
    return equal(ref_low, static_cast<std::uint32_t>(ref)) &
           equal(ref_high, static_cast<std::uint32_t>(ref >> 32U)) & ~free_slots();
  }

  [[nodiscard]] std::uint64_t ref_at(unsigned slot) const noexcept {
    return (std::uint64_t{ref_high[slot]} << 32U) | ref_low[slot];
  }
  [[nodiscard]] CompactOrder order_at(unsigned slot) const noexcept {
    return {price[slot], state[slot] >> 2U, static_cast<Side>((state[slot] & 3U) - 1)};
  }
  void write(unsigned slot, std::uint64_t ref, std::uint32_t new_price,
             std::uint32_t new_state) noexcept {
    ref_low[slot] = static_cast<std::uint32_t>(ref);
    ref_high[slot] = static_cast<std::uint32_t>(ref >> 32U);
    price[slot] = new_price;
    state[slot] = new_state;
  }

 private:
  [[nodiscard]] static unsigned equal(const Lanes& lanes, std::uint32_t value) noexcept {
#if defined(__SSE2__)
    const __m128i same = _mm_cmpeq_epi32(_mm_load_si128(reinterpret_cast<const __m128i*>(&lanes)),
                                         _mm_set1_epi32(static_cast<int>(value)));
    return static_cast<unsigned>(_mm_movemask_ps(_mm_castsi128_ps(same)));
#else
    unsigned same = 0;
    for (unsigned slot = 0; slot < slots; ++slot) {
      same |= static_cast<unsigned>(lanes[slot] == value) << slot;
    }
    return same;
#endif
  }
};

static_assert(sizeof(OrderBucket) == 64);

}  // namespace tapeline::feeds
