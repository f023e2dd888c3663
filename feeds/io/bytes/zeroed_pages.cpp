#include "feeds/io/bytes/zeroed_pages.hpp"

#include <cstring>
#include <new>

#include <sys/mman.h>

#include <tapeline/core/item.hpp>

namespace tapeline::feeds {

ZeroedPages::ZeroedPages(std::size_t size, std::pmr::memory_resource* reserve) {
  if (reserve != nullptr) {
    data_ = std::memset(reserve->allocate(size, cache_line), 0, size);
    mapping_ = {data_, Unmap{size, reserve}};
    return;
  }
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const bool is_large = size >= huge_page;
  // What alignment leaves over is never touched, and so costs nothing.
  std::size_t mapped = size + (is_large ? huge_page : 0);
  data_ = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) {
    throw std::bad_alloc();
  }
  mapping_ = {data_, Unmap{mapped, nullptr}};
  if (is_large) {
    std::align(huge_page, size, data_, mapped);
    ::madvise(data_, size, MADV_HUGEPAGE);  // A refusal only costs speed.
  }
}

void ZeroedPages::Unmap::operator()(void* mapping) const noexcept {
  if (reserve != nullptr) {
    reserve->deallocate(mapping, size, cache_line);
  } else {
    ::munmap(mapping, size);
  }
}

}  // namespace tapeline::feeds
