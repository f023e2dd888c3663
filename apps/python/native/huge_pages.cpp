#include "huge_pages.hpp"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <new>
#include <span>

#include <sys/mman.h>

namespace tapeline::python {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t most_spare = std::size_t{1} << 30U;

std::size_t mapped_size(std::size_t bytes) noexcept {
  return bytes < huge_page / 2 ? 0 : (bytes + huge_page - 1) / huge_page * huge_page;
}

class HugePages final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const std::size_t size = mapped_size(bytes);
    if (size == 0) {
      return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    }
    if (void* const spare = take_spare(size)) {
      return spare;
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
    if (const std::size_t size = mapped_size(bytes); size == 0) {
      std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    } else if (!keep_spare(block, size)) {
      ::munmap(block, size);
    }
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  // Neither waits for the lock, which a thread that a fork left behind may hold for ever.
  void* take_spare(std::size_t size) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      return nullptr;
    }
    const auto found = std::ranges::find(spares_, size, &Block::size);
    if (found == spares_.end()) {
      return nullptr;
    }
    void* const block = found->data();
    spares_.erase(found);
    spare_bytes_ -= size;
    return block;
  }
  bool keep_spare(void* block, std::size_t size) {
    if (size > most_spare || ::madvise(block, size, MADV_FREE) != 0) {
      return false;
    }
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      return false;
    }
    for (spare_bytes_ += size; spare_bytes_ > most_spare; spares_.pop_front()) {
      ::munmap(spares_.front().data(), spares_.front().size());
      spare_bytes_ -= spares_.front().size();
    }
    spares_.emplace_back(static_cast<std::byte*>(block), size);
    return true;
  }

  using Block = std::span<std::byte>;

  std::mutex mutex_;
  std::deque<Block> spares_;  // Oldest first.
  std::size_t spare_bytes_ = 0;
};

}  // namespace

std::pmr::memory_resource* huge_pages() {
  static auto* const pages = new HugePages();  // Tables may be freed after static objects are.
  return pages;
}

}  // namespace tapeline::python
