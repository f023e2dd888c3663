#include "numa_memory.hpp"

namespace tapeline::detail {
namespace {

constexpr std::size_t smallest_page = 4096;

bool suits_pages(std::size_t bytes, std::size_t alignment) {
  return bytes >= smallest_page && alignment <= smallest_page;
}

}  // namespace

void* NumaMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (!suits_pages(bytes, alignment)) {
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void* const pages = topology_->allocate(bytes, numa_node_);
  for (std::size_t offset = 0; offset < bytes; offset += smallest_page) {
    static_cast<volatile char*>(pages)[offset] = 0;
  }
  return pages;
}

void NumaMemory::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  if (suits_pages(bytes, alignment)) {
    topology_->release(block, bytes);
  } else {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
}

}  // namespace tapeline::detail
