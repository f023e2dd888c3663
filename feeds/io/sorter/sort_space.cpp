#include "feeds/io/sorter/sort_space.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/sorter/spill_file.hpp"

namespace tapeline::feeds {
namespace {

// Half of a share, but less of a large one: memory then does more good holding runs.
std::size_t working_part_of(std::size_t share) {
  constexpr std::size_t least = std::size_t{8} << 10U;
  constexpr std::size_t ample = std::size_t{64} << 20U;
  return std::max(least, std::min(share / 2, std::max(ample, share / 8)));
}

}  // namespace

SortSpace::SortSpace(Limits limits, Workers& workers)
    : workers_(&workers),
      share_(limits.memory / std::max<std::size_t>(limits.inputs, 1)),
      working_memory_(working_part_of(share_)),
      spill_file_(std::make_unique<SpillFile>(std::move(limits.directory))),
      lendable_((share_ - std::min(share_, working_memory_)) * limits.inputs) {}

SortSpace::~SortSpace() = default;

std::uint64_t SortSpace::records_stored() const noexcept {
  return records_stored_.load(std::memory_order_relaxed);
}

std::uint64_t SortSpace::records_given() const noexcept {
  return records_given_.load(std::memory_order_relaxed);
}

std::uint64_t SortSpace::bytes_spilled() const noexcept { return spill_file_->bytes_written(); }

bool SortSpace::try_borrow(std::size_t bytes) noexcept {
  std::size_t left = lendable_.load(std::memory_order_relaxed);
  while (left >= bytes) {
    if (lendable_.compare_exchange_weak(left, left - bytes, std::memory_order_relaxed)) {
      return true;
    }
  }
  return false;
}

void SortSpace::give_back(std::size_t bytes) noexcept {
  lendable_.fetch_add(bytes, std::memory_order_relaxed);
}

void SortSpace::count_stored(std::uint64_t records) noexcept {
  records_stored_.fetch_add(records, std::memory_order_relaxed);
}

void SortSpace::count_given(std::uint64_t records) noexcept {
  records_given_.fetch_add(records, std::memory_order_relaxed);
}

}  // namespace tapeline::feeds
