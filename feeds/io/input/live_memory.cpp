#include "feeds/io/input/live_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include <sys/mman.h>

namespace tapeline::feeds {
namespace {

constexpr std::size_t page_size = 4096;

std::size_t size_class_of(std::size_t bytes, std::size_t alignment) noexcept {
  return std::bit_width(std::max({bytes, alignment, sizeof(void*)}) - 1);
}

}  // namespace

void reserve_for_decoders(tapeline::detail::Arena& arena) {
  constexpr std::size_t touched_now = std::size_t{8} << 20U;
  const std::span<std::byte> bytes = arena.reserve(std::size_t{512} << 20U);
  void* pages = bytes.data();
  std::size_t size = bytes.size();
  // A book is read at random, and would also miss the TLB each time. A refusal only costs speed.
  ::madvise(std::align(page_size, page_size, pages, size), size - page_size, MADV_HUGEPAGE);
  std::memset(bytes.data(), 0, touched_now);
}

void* StreamMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
  const std::size_t size_class = size_class_of(bytes, alignment);
  void* const block = free_[size_class];
  if (block == nullptr) {
    // It may be used again for anything of its size.
    const std::size_t size = std::size_t{1} << size_class;
    return reserve_->allocate(size, std::max(alignment, std::min<std::size_t>(size, 128)));
  }
  std::memcpy(static_cast<void*>(&free_[size_class]), block, sizeof(void*));
  return block;
}

void StreamMemory::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  void*& first = free_[size_class_of(bytes, alignment)];
  std::memcpy(block, static_cast<const void*>(&first), sizeof(void*));
  first = block;
}

}  // namespace tapeline::feeds
