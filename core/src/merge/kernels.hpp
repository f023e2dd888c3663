#pragma once

// The compiled part of selection. It writes the words of all runs to `merged` in ascending order.
//
// Picking the next word is a chain of dependent loads, so the CPU would mostly wait. It
// therefore runs several chains at once: inwards from both ends, and outwards from the middle.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <tapeline/core/detail/merge/selection.hpp>
#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::detail {

/// A Lookahead, taken a little at each step.
struct Loads {
  template <std::ptrdiff_t Count>
  [[gnu::always_inline]] void start() noexcept {
    if (end - next >= Count) {
      for (std::ptrdiff_t load = 0; load < Count; ++load) {
        __builtin_prefetch(address_ahead(static_cast<const char*>(*next++), bytes), 0, 2);
      }
    }
  }
  void start_the_rest() noexcept {
    while (next != end) {
      start<1>();
    }
  }

  const void* const* next = nullptr;
  const void* const* end = nullptr;
  std::size_t bytes = 0;
};

struct KernelJob {
  const std::uint64_t* words;
  std::span<const WordRun> runs;  ///< None is empty.
  WordLayout layout;
  std::uint64_t* merged;
  std::size_t count;
  Loads loads{};
};

void merge_sorted_heads(const KernelJob& job) noexcept;

/// Which way a chain goes through the order.
enum class Going : std::uint8_t { up, down };

template <Going Way>
struct Direction {
  static constexpr bool up = Way == Going::up;
  static constexpr std::uint64_t exhausted = up ? WordLayout::after_all : WordLayout::before_all;
  static constexpr std::ptrdiff_t step = up ? 1 : -1;

  /// Where a chain starts in a run. In an empty one, that is the word just beyond it.
  static std::uint32_t first(WordRun run) noexcept { return up ? run.begin : run.end - 1; }
};

/// Fills `job.merged` with two chains. A Chain is made from the job and the runs to start on, and
/// its pop() gives the next word.
template <template <Going> class Chain>
[[gnu::always_inline]] inline void merge_in_two_chains(const KernelJob& job) noexcept {
  Chain<Going::up> from_first(job, job.runs);
  Chain<Going::down> from_last(job, job.runs);
  std::uint64_t* low = job.merged;
  std::uint64_t* high = job.merged + job.count;
  Loads loads = job.loads;
  while (low < high) {
    loads.start<2>();
    *low++ = from_first.pop();
    *--high = from_last.pop();
  }
  loads.start_the_rest();
}

/// The same with two more chains from the middle, for at most `Most` runs.
template <template <Going> class Chain, std::size_t Most>
[[gnu::always_inline]] inline void merge_in_four_chains(const KernelJob& job) noexcept {
  const WordRun longest =
      std::ranges::max(job.runs, {}, [](WordRun run) { return run.end - run.begin; });
  const std::uint64_t pivot = job.words[(longest.begin + longest.end) / 2];
  std::array<WordRun, Most> below{};
  std::array<WordRun, Most> above{};
  std::size_t middle = 0;
  for (std::size_t index = 0; index < job.runs.size(); ++index) {
    const WordRun run = job.runs[index];
    // A search with no branch on the words, which would all be mispredicted.
    std::uint32_t last_below = run.begin - 1;
    for (std::uint32_t left = run.end - last_below; left > 1; left -= left / 2) {
      last_below += job.words[last_below + (left / 2)] < pivot ? left / 2 : 0;
    }
    below[index] = {run.begin, last_below + 1};
    above[index] = {last_below + 1, run.end};
    middle += last_below + 1 - run.begin;
  }
  // Chains that overlap write the same words twice, which is harmless until one runs off an end.
  const std::size_t steps = (std::max(middle, job.count - middle) + 1) / 2;
  if (steps > std::min(middle, job.count - middle)) {
    merge_in_two_chains<Chain>(job);
    return;
  }
  Chain<Going::up> from_first(job, job.runs);
  Chain<Going::down> below_middle(job, std::span(below).first(job.runs.size()));
  Chain<Going::up> above_middle(job, std::span(above).first(job.runs.size()));
  Chain<Going::down> from_last(job, job.runs);
  std::uint64_t* low = job.merged;
  std::uint64_t* high = job.merged + middle - 1;
  const std::size_t upper_half = job.count - middle;
  Loads loads = job.loads;
  for (const std::uint64_t* const stop = low + steps; low != stop; ++low, --high) {
    loads.start<4>();
    low[0] = from_first.pop();
    high[0] = below_middle.pop();
    low[middle] = above_middle.pop();
    high[upper_half] = from_last.pop();
  }
}

}  // namespace tapeline::detail
