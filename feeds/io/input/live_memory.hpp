#pragma once

// A live run takes its decoders' memory at the start, so that no packet waits for the allocator.

#include <array>
#include <cstddef>
#include <memory_resource>

#include <tapeline/core/detail/arena.hpp>

namespace tapeline::feeds {

/// Reserves enough for the books and symbols of a whole market. Only what is used is ever touched.
void reserve_for_decoders(tapeline::detail::Arena& arena);

/// One stream's share of that. What the stream frees, it uses again.
///
/// Threads: one at a time.
class StreamMemory final : private std::pmr::memory_resource {
 public:
  explicit StreamMemory(std::pmr::memory_resource* reserve) noexcept : reserve_(reserve) {}

  /// The default resource, if there is no reserve.
  [[nodiscard]] std::pmr::memory_resource* resource() noexcept {
    return reserve_ != nullptr ? this : std::pmr::get_default_resource();
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::pmr::memory_resource* reserve_;
  // Lists of free blocks, by the logarithm of their size. Each block begins with the next.
  std::array<void*, 64> free_{};
};

}  // namespace tapeline::feeds
