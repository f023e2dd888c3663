// Highway compiles this file once for each instruction set, and picks one at run time.

#include <algorithm>
#include <array>
#include <bit>

#include <tapeline/core/simd.hpp>

#include "core/src/merge/kernels.hpp"

// Vectors of unknown width cannot be kept in arrays. Arm machines use NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/src/merge/simd_kernels.cpp"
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

template <Going Way, class V>
HWY_INLINE V sooner(V a, V b) {
  return Way == Going::up ? hn::Min(a, b) : hn::Max(a, b);
}
template <Going Way, class V>
HWY_INLINE V later(V a, V b) {
  return Way == Going::up ? hn::Max(a, b) : hn::Min(a, b);
}

// The ports' heads, kept sorted. Head i is lane i / Vectors of vector i % Vectors, so moving every
// head up one place renames the vectors and shuffles only one of them.
template <Going Way, std::size_t Vectors>
class SortedHeads {
 public:
  using Order = Direction<Way>;

  SortedHeads(const KernelJob& job, std::span<const WordRun> runs)
      : words_(job.words), layout_(job.layout) {
    std::array<std::int64_t, lanes> next_lane{};
    std::array<std::uint64_t, lanes> last_lane{};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      next_lane[lane] = static_cast<std::int64_t>((lane + 1) % lanes);
      last_lane[lane] = lane + 1 == lanes ? Order::exhausted : soonest;
    }
    next_lane_ = hn::SetTableIndices(Doubles(), next_lane.data());
    last_lane_ = load_words(last_lane.data());
    // Placeholders that come before everything, one for each port to replace.
    for (std::size_t vector = 0; vector < Vectors; ++vector) {
      std::array<std::uint64_t, lanes> heads{};
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        heads[lane] = (lane * Vectors) + vector < runs.size() ? soonest : Order::exhausted;
      }
      heads_[vector] = load_words(heads.data());
    }
    for (const WordRun run : runs) {
      replace_first(words_[Order::first(run)]);
    }
  }

  std::uint64_t pop() {
    const std::uint64_t popped = hn::GetLane(hn::BitCast(Words(), heads_[0]));
    replace_first((words_ + layout_.position(popped))[Order::step]);
    return popped;
  }

 private:
  static constexpr std::uint64_t soonest =
      Order::up ? WordLayout::before_all : WordLayout::after_all;

  // Each place takes the middle one of itself, the next place and the new word.
  HWY_INLINE void replace_first(std::uint64_t word) {
    const Vector incoming = broadcast(word);
    const Vector after_last = later<Way>(hn::TableLookupLanes(heads_[0], next_lane_), last_lane_);
#pragma GCC unroll 16
    for (std::size_t vector = 0; vector + 1 < Vectors; ++vector) {
      heads_[vector] = sooner<Way>(heads_[vector + 1], later<Way>(heads_[vector], incoming));
    }
    heads_[Vectors - 1] = sooner<Way>(after_last, later<Way>(heads_[Vectors - 1], incoming));
  }

  std::array<Vector, Vectors> heads_;
  Vector last_lane_;
  decltype(hn::SetTableIndices(Doubles(), static_cast<const std::int64_t*>(nullptr))) next_lane_;
  const std::uint64_t* words_;
  WordLayout layout_;
};

template <Going Way>
using EightHeads = SortedHeads<Way, 8 / lanes>;
template <Going Way>
using SixteenHeads = SortedHeads<Way, max_sorted_heads / lanes>;

HWY_FLATTEN void sorted_heads(const KernelJob& job) {
  if (job.runs.size() <= 8) {
    merge_in_four_chains<EightHeads, 8>(job);
  } else {
    // Four chains of these would not fit in the registers.
    merge_in_two_chains<SixteenHeads>(job);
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
HWY_EXPORT(target_name);

void merge_sorted_heads(const KernelJob& job) noexcept { HWY_DYNAMIC_DISPATCH(sorted_heads)(job); }

namespace {
const char* chosen_target() noexcept { return HWY_DYNAMIC_DISPATCH(target_name)(); }
}  // namespace

}  // namespace detail

std::string_view simd_target() noexcept { return detail::chosen_target(); }

}  // namespace tapeline
#endif
