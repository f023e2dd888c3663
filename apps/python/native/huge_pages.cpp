#include "huge_pages.hpp"

#include <cstddef>
#include <memory>
#include <new>

#include <sys/mman.h>

namespace tapeline::python {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

std::size_t mapped_size(std::size_t bytes) noexcept {
  return bytes < huge_page / 2 ? 0 : (bytes + huge_page - 1) / huge_page * huge_page;
}

class HugePages final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::size_t size = mapped_size(bytes);
    if (size == 0) {
      return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    std::size_t room = size + huge_page;
    void* const mapping =
        ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
      throw std::bad_alloc();
    }
    void* block = mapping;
    std::align(huge_page, size, block, room);
    ::munmap(mapping, size + huge_page - room);
    ::munmap(static_cast<std::byte*>(block) + size, room - size);
    // A last page that would be mostly empty stays small.
    ::madvise(block, (bytes + huge_page / 2) / huge_page * huge_page, MADV_HUGEPAGE);
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    if (const std::size_t size = mapped_size(bytes); size > 0) {
      ::munmap(block, size);
    } else {
      std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    }
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

std::pmr::memory_resource* huge_pages() {
  static auto* const pages = new HugePages();  // Tables may be freed after static objects are.
  return pages;
}

}  // namespace tapeline::python
