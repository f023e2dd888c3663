#include "support/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

thread_local bool is_watched = false;
std::atomic<std::size_t> count{0};

void* allocate(std::size_t bytes, std::size_t alignment) {
  if (is_watched) {
    ++count;
  }
  void* block = nullptr;
  if (posix_memalign(&block, std::max(alignment, alignof(std::max_align_t)), bytes) != 0) {
    throw std::bad_alloc();
  }
  return block;
}

[[gnu::noinline]] void release(void* block) noexcept { std::free(block); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t bytes) { return allocate(bytes, 1); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  count += is_watched ? 1 : 0;
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { release(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace tapeline::test {

void watch_allocations(bool watched) noexcept { is_watched = watched; }
std::size_t take_allocation_count() noexcept { return count.exchange(0); }

}  // namespace tapeline::test
