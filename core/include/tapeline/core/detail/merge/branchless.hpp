#pragma once

// Choices that random keys would make a branch predictor miss half the time. On x86-64 the compiler
// turns a conditional into a branch as it pleases, so the conditional moves are spelled out, in
// both assembler dialects because users choose the flags.

#include <cstdint>

namespace tapeline::detail {

/// `a < b ? if_less : otherwise`.
template <class T>
[[nodiscard]] const T* pick_if_less(std::int64_t a, std::int64_t b, const T* if_less,
                                    const T* otherwise) noexcept {
#if defined(__x86_64__)
  asm("cmp {%2, %1|%1, %2}\n\tcmovl {%3, %0|%0, %3}"
      : "+r"(otherwise)
      : "r"(a), "r"(b), "r"(if_less)
      : "cc");
  return otherwise;
#else
  return a < b ? if_less : otherwise;
#endif
}

/// Leaves the lesser in `low`.
inline void sort_two(std::uint64_t& low, std::uint64_t& high) noexcept {
  const std::uint64_t first = low;
#if defined(__x86_64__)
  asm("cmp {%1, %0|%0, %1}\n\tcmovnb {%1, %0|%0, %1}\n\tcmovnb {%2, %1|%1, %2}"
      : "+&r"(low), "+&r"(high)
      : "r"(first)
      : "cc");
#else
  low = first < high ? first : high;
  high = first < high ? high : first;
#endif
}

/// Replaces (key, rank) with the other pair if that is less.
inline void keep_lesser(std::int64_t& key, std::uint64_t& rank, std::int64_t other_key,
                        std::uint64_t other_rank) noexcept {
#if defined(__x86_64__)
  std::int64_t scratch = other_key;  // NOLINT(misc-const-correctness): the assembly writes it
  asm("cmp {%1, %4|%4, %1}\n\tsbb {%0, %2|%2, %0}\n\t"
      "cmovl {%3, %0|%0, %3}\n\tcmovl {%4, %1|%1, %4}"
      : "+&r"(key), "+&r"(rank), "+&r"(scratch)
      : "r"(other_key), "r"(other_rank)
      : "cc");
#else
  const bool less = other_key < key || (other_key == key && other_rank < rank);
  key = less ? other_key : key;
  rank = less ? other_rank : rank;
#endif
}

}  // namespace tapeline::detail
