#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tapeline::market {

/// SplitMix64 with integer distributions, since the standard library's differ between hosts.
///
/// Never draw twice in one expression: compilers may evaluate its operands in either order.
class Random {
 public:
  explicit Random(std::uint64_t seed) noexcept : state_(seed) {}

  /// A generator whose use leaves this one alone, so that loss does not change the market.
  [[nodiscard]] Random fork() noexcept { return Random(next()); }

  std::uint64_t next() noexcept {
    state_ += 0x9e37'79b9'7f4a'7c15;
    std::uint64_t bits = state_;
    bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
    return bits ^ (bits >> 31);
  }

  /// `bound` is at most 2^32.
  std::uint32_t below(std::uint64_t bound) noexcept {
    return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32);
  }

  bool one_in(std::uint32_t tries) noexcept { return below(tries) == 0; }

  /// Scaling by a power of two is exact, so no rounding mode can change the answer.
  bool with_chance(double share) noexcept {
    return static_cast<double>(next() >> 11) < share * 0x1p53;
  }

  /// Below `count`, which is not 0. Each doubling of the rank is as likely as the last.
  std::uint32_t rank(std::size_t count) noexcept {
    const auto doublings = static_cast<std::uint64_t>(64 - std::countl_zero(std::uint64_t{count}));
    for (;;) {
      const std::uint32_t width = 1U << below(doublings);
      const std::uint32_t drawn = width - 1 + below(width);
      if (drawn < count) {
        return drawn;
      }
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace tapeline::market
