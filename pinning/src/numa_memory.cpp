#include "pinning/src/numa_memory.hpp"

#include <algorithm>
#include <new>

#include <sys/mman.h>

namespace tapeline::detail {
namespace {

constexpr std::size_t smallest_page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20U;
// Only what is handed out is touched, so the rest of a mapping costs nothing.
constexpr std::size_t usual_mapping = 8 * huge_page;

bool suits_pages(std::size_t bytes, std::size_t alignment) {
  return bytes >= smallest_page && alignment <= smallest_page;
}

std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

NumaMemory::~NumaMemory() {
  for (const std::span<std::byte> mapping : mappings_) {
    ::munmap(mapping.data(), mapping.size());
  }
}

void* NumaMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (!suits_pages(bytes, alignment)) {
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  const std::size_t size = rounded_up(bytes, smallest_page);
  const std::scoped_lock lock(mutex_);
  if (const auto same = freed_.find(size); same != freed_.end()) {
    return freed_.extract(same).mapped();
  }
  if (unused_.size() < size) {
    map_more(size);
  }
  void* const block = unused_.data();
  unused_ = unused_.subspan(size);
  for (std::size_t offset = 0; offset < size; offset += smallest_page) {
    static_cast<volatile char*>(block)[offset] = 0;
  }
  return block;
}

void NumaMemory::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  if (suits_pages(bytes, alignment)) {
    const std::scoped_lock lock(mutex_);
    freed_.emplace(rounded_up(bytes, smallest_page), block);
  } else {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
}

void NumaMemory::map_more(std::size_t at_least) {
  const std::size_t size = std::max(rounded_up(at_least, huge_page), usual_mapping);
  std::size_t mapped = size + huge_page;  // So that it holds an aligned stretch.
  mappings_.reserve(mappings_.size() + 1);
  void* pages = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw std::bad_alloc();
  }
  mappings_.emplace_back(static_cast<std::byte*>(pages), mapped);
  std::align(huge_page, size, pages, mapped);
  // Both are advice: where the kernel or a container refuses, the memory still works.
  ::madvise(pages, size, MADV_HUGEPAGE);
  if (numa_node_) {
    topology_->prefer_numa_node(pages, size, *numa_node_);
  }
  unused_ = {static_cast<std::byte*>(pages), size};
}

}  // namespace tapeline::detail
