#pragma once

// The compiled selection paths. Each writes the words of all runs to `merged` in ascending order.
//
// Picking the next word is a chain of dependent loads, so the CPU would mostly wait. All paths but
// run copying therefore merge from both ends at once: two chains in the time of one.

#include <cstddef>
#include <cstdint>
#include <span>

#include <tapeline/core/detail/merge/selection.hpp>

namespace tapeline::detail {

/// Kernels may read and write this many words past the last.
inline constexpr std::size_t kernel_padding = 16;

struct KernelJob {
  const std::uint64_t* words;
  std::span<const WordRun> runs;  ///< None is empty.
  WordLayout layout;
  std::uint64_t* merged;
  std::size_t count;
  std::uint64_t* trees;  ///< Scratch of 4 << layout.port_bits words.
};

void merge_two_way(const KernelJob& job) noexcept;
void merge_sorted_heads(const KernelJob& job) noexcept;
void merge_loser_tree(const KernelJob& job) noexcept;
void merge_run_copy(const KernelJob& job) noexcept;

/// Which end of the order a chain starts from.
enum class From : std::uint8_t { front, back };

template <From End>
struct Direction {
  static constexpr std::uint64_t exhausted =
      End == From::front ? WordLayout::after_all : WordLayout::before_all;
  static constexpr std::ptrdiff_t step = End == From::front ? 1 : -1;

  static std::uint32_t first(WordRun run) noexcept {
    return End == From::front ? run.begin : run.end - 1;
  }
  static std::uint64_t sooner(std::uint64_t a, std::uint64_t b) noexcept {
    return (End == From::front ? b < a : a < b) ? b : a;
  }
};

/// Fills `job.merged` from two objects whose pop() gives the next word from their end.
template <class Front, class Back>
[[gnu::always_inline]] inline void merge_from_both_ends(const KernelJob& job, Front& front,
                                                        Back& back) noexcept {
  std::uint64_t* low = job.merged;
  std::uint64_t* high = job.merged + job.count;
  for (std::size_t pairs = job.count / 2; pairs != 0; --pairs) {
    *low++ = front.pop();
    *--high = back.pop();
  }
  if (low != high) {
    *low = front.pop();
  }
}

}  // namespace tapeline::detail
