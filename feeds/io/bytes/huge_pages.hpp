#pragma once

#include <cstddef>
#include <memory_resource>

#include <sys/mman.h>

namespace tapeline::feeds {

/// The heap, but with large blocks on huge pages. A table that is read at random would otherwise
/// miss the TLB each time.
class HugePages final : public std::pmr::memory_resource {
 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20U;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* const block = std::pmr::new_delete_resource()->allocate(
        bytes, bytes >= huge_page ? huge_page : alignment);
    if (bytes >= huge_page) {
      ::madvise(block, bytes, MADV_HUGEPAGE);  // A refusal only costs speed.
    }
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes,
                                                bytes >= huge_page ? huge_page : alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace tapeline::feeds
