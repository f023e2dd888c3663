// Highway compiles this file once for each instruction set, and picks one at run time.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <tapeline/core/simd.hpp>

#include "merge/kernels.hpp"
#include "merge/loser_tree.hpp"

// Vectors of unknown width cannot be kept in arrays. Arm machines use NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "merge/simd_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tapeline::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
using Words = hn::RebindToUnsigned<Doubles>;
using Vector = hn::Vec<Doubles>;
constexpr std::size_t lanes = hn::MaxLanes(Doubles());

HWY_INLINE Vector load_words(const std::uint64_t* words) {
  return hn::BitCast(Doubles(), hn::LoadU(Words(), words));
}

HWY_INLINE Vector broadcast(std::uint64_t word) {
  return hn::Set(Doubles(), std::bit_cast<double>(word));
}

// The ports' heads, kept sorted. Head i is lane i / Vectors of vector i % Vectors, so moving every
// head up one place renames the vectors and shuffles only one of them.
template <From End, std::size_t Vectors>
class SortedHeads {
 public:
  using Way = Direction<End>;

  HWY_INLINE explicit SortedHeads(const KernelJob& job) : words_(job.words), layout_(job.layout) {
    std::array<std::int64_t, lanes> next_lane{};
    std::array<std::uint64_t, lanes> last_lane{};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      next_lane[lane] = static_cast<std::int64_t>((lane + 1) % lanes);
      last_lane[lane] = lane + 1 == lanes ? Way::exhausted : soonest;
    }
    next_lane_ = hn::SetTableIndices(Doubles(), next_lane.data());
    last_lane_ = load_words(last_lane.data());
    // Placeholders that come before everything, one for each port to replace.
    for (std::size_t vector = 0; vector < Vectors; ++vector) {
      std::array<std::uint64_t, lanes> heads{};
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        heads[lane] = (lane * Vectors) + vector < job.runs.size() ? soonest : Way::exhausted;
      }
      heads_[vector] = load_words(heads.data());
    }
    for (const WordRun run : job.runs) {
      replace_first(words_[Way::first(run)]);
    }
  }

  std::uint64_t pop() {
    const std::uint64_t popped = hn::GetLane(hn::BitCast(Words(), heads_[0]));
    replace_first((words_ + layout_.position(popped))[Way::step]);
    return popped;
  }

 private:
  static constexpr std::uint64_t soonest =
      End == From::front ? WordLayout::before_all : WordLayout::after_all;

  static HWY_INLINE Vector sooner(Vector a, Vector b) {
    return End == From::front ? hn::Min(a, b) : hn::Max(a, b);
  }
  static HWY_INLINE Vector later(Vector a, Vector b) {
    return End == From::front ? hn::Max(a, b) : hn::Min(a, b);
  }

  // Each place takes the middle one of itself, the next place and the new word.
  HWY_INLINE void replace_first(std::uint64_t word) {
    const Vector incoming = broadcast(word);
    const Vector after_last = later(hn::TableLookupLanes(heads_[0], next_lane_), last_lane_);
#pragma GCC unroll 16
    for (std::size_t vector = 0; vector + 1 < Vectors; ++vector) {
      heads_[vector] = sooner(heads_[vector + 1], later(heads_[vector], incoming));
    }
    heads_[Vectors - 1] = sooner(after_last, later(heads_[Vectors - 1], incoming));
  }

  std::array<Vector, Vectors> heads_;
  Vector last_lane_;
  decltype(hn::SetTableIndices(Doubles(), static_cast<const std::int64_t*>(nullptr))) next_lane_;
  const std::uint64_t* words_;
  WordLayout layout_;
};

template <std::size_t Heads>
HWY_FLATTEN void merge_heads(const KernelJob& job) {
  constexpr std::size_t vectors = std::max<std::size_t>(Heads / lanes, 1);
  SortedHeads<From::front, vectors> front(job);
  SortedHeads<From::back, vectors> back(job);
  merge_from_both_ends(job, front, back);
}

void sorted_heads(const KernelJob& job) {
  if (job.runs.size() <= max_sorted_heads / 2) {
    merge_heads<max_sorted_heads / 2>(job);
  } else {
    merge_heads<max_sorted_heads>(job);
  }
}

// Copies words for as long as they are below `limit`, and returns how many that is.
HWY_INLINE std::size_t copy_below(const std::uint64_t* from, std::uint64_t limit,
                                  std::uint64_t* to) {
  const Vector limits = broadcast(limit);
  for (std::size_t copied = 0;; copied += lanes) {
    const Vector words = load_words(from + copied);
    hn::StoreU(hn::BitCast(Words(), words), Words(), to + copied);
    const std::intptr_t stop = hn::FindFirstTrue(Doubles(), hn::Ge(words, limits));
    if (stop >= 0) {
      return copied + static_cast<std::size_t>(stop);
    }
  }
}

void run_copy(const KernelJob& job) {
  LoserTree<From::front> tree(job, job.trees);
  std::uint64_t* const end = job.merged + job.count;
  for (std::uint64_t* out = job.merged; out != end;) {
    const std::uint64_t* const run = job.words + job.layout.position(tree.winner());
    const std::size_t length = copy_below(run, tree.runner_up(), out);
    out += length;
    tree.replace_winner(run[length]);
  }
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace tapeline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tapeline {
namespace detail {

HWY_EXPORT(sorted_heads);
HWY_EXPORT(run_copy);
HWY_EXPORT(target_name);

void merge_sorted_heads(const KernelJob& job) noexcept { HWY_DYNAMIC_DISPATCH(sorted_heads)(job); }
void merge_run_copy(const KernelJob& job) noexcept { HWY_DYNAMIC_DISPATCH(run_copy)(job); }

namespace {
const char* chosen_target() noexcept { return HWY_DYNAMIC_DISPATCH(target_name)(); }
}  // namespace

}  // namespace detail

std::string_view simd_target() noexcept { return detail::chosen_target(); }

}  // namespace tapeline
#endif
