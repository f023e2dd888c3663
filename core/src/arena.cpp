#include <algorithm>
#include <memory>

#include <tapeline/core/detail/arena.hpp>

namespace tapeline::detail {

struct Arena::Chunk {
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch every page
  std::unique_ptr<std::byte[]> bytes;
  std::size_t size = 0;
  Chunk* earlier = nullptr;
  std::atomic<std::size_t> used{0};
};

Arena::~Arena() {
  for (Chunk* chunk = newest_.load(std::memory_order_relaxed); chunk != nullptr;) {
    chunk = std::unique_ptr<Chunk>(chunk)->earlier;
  }
}

std::span<std::byte> Arena::reserve(std::size_t bytes) {
  auto chunk = std::make_unique<Chunk>();
  chunk->bytes = std::make_unique_for_overwrite<std::byte[]>(bytes);  // NOLINT(*-avoid-c-arrays)
  chunk->size = bytes;
  // Release pairs with the acquire in do_allocate(): whoever finds the chunk sees its fields.
  while (!newest_.compare_exchange_weak(chunk->earlier, chunk.get(), std::memory_order_release,
                                        std::memory_order_relaxed)) {
  }
  return {chunk.release()->bytes.get(), bytes};
}

void* Arena::do_allocate(std::size_t bytes, std::size_t alignment) {
  constexpr std::size_t first_size = 4096;
  constexpr std::size_t largest_step = std::size_t{16} << 20U;
  for (std::size_t room = bytes + alignment - 1;;) {
    Chunk* const chunk = newest_.load(std::memory_order_acquire);
    if (chunk != nullptr) {
      const std::size_t at = chunk->used.fetch_add(room, std::memory_order_relaxed);
      if (at + room <= chunk->size) {
        void* block = chunk->bytes.get() + at;
        return std::align(alignment, bytes, block, room);
      }
    }
    reserve(room + (chunk != nullptr ? std::min(chunk->size, largest_step) : first_size));
  }
}

}  // namespace tapeline::detail
