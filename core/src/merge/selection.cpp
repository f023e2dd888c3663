#include <algorithm>
#include <bit>

#include <tapeline/core/detail/merge/selection.hpp>
#include <tapeline/core/simd.hpp>

#include "core/src/merge/kernels.hpp"

namespace tapeline::detail {
namespace {

unsigned bits_for(std::size_t count) noexcept {
  return static_cast<unsigned>(std::bit_width(count - 1));
}

}  // namespace

Selection::Selection(std::size_t ports, std::pmr::memory_resource* memory)
    : words_((2 * best_size) + (2 * ports) + 2, memory),
      merged_(words_.size(), memory),
      runs_(ports, memory),
      layout_{.position_bits = bits_for(words_.size()), .port_bits = bits_for(ports)},
      last_position_(static_cast<std::uint32_t>(words_.size() - 1)) {
  // The first dispatch examines the CPU, which takes microseconds: keep that off the live path.
  static_cast<void>(simd_target());
}

void Selection::trim(std::uint64_t last) noexcept {
  std::size_t kept = 0;
  for (WordRun run : runs()) {
    const std::uint64_t* const words = words_.data();
    if (words[run.end - 1] > last) {
      run.end = static_cast<std::uint32_t>(
          std::upper_bound(words + run.begin, words + run.end, last) - words);
      words_[run.end] = WordLayout::after_all;
    }
    if (run.end != run.begin) {
      runs_[kept++] = run;
    }
  }
  run_count_ = kept;
}

std::span<const std::uint64_t> Selection::merge(Lookahead next) noexcept {
  if (run_count_ < 2) {
    const WordRun only = run_count_ == 0 ? WordRun{} : runs_[0];
    return {words_.data() + only.begin, words_.data() + only.end};
  }
  KernelJob job{words_.data(), runs(), layout_, merged_.data(), 0};
  for (const WordRun run : job.runs) {
    job.count += run.end - run.begin;
  }
  // After a small batch the rings are nearly empty, and their lines are best left to the writers.
  if (next.records != nullptr && 2 * job.count >= best_size) {
    job.loads = {next.records + 1, next.records + runs().back().end, next.bytes};
  }
  merge_sorted_heads(job);
  return {merged_.data(), job.count};
}

std::size_t Selection::sample_run_length(std::span<const std::uint64_t> merged) const noexcept {
  const std::size_t sampled = std::min<std::size_t>(merged.size(), 64);
  std::size_t runs = 1;
  for (std::size_t index = 1; index < sampled; ++index) {
    runs += layout_.port(merged[index] ^ merged[index - 1]) != 0 ? 1U : 0U;
  }
  return sampled / runs;
}

}  // namespace tapeline::detail
