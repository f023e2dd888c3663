#include "feeds/venues/itch/zeroed_pages.hpp"

#include <new>

#include <sys/mman.h>

namespace tapeline::feeds::itch {

ZeroedPages::ZeroedPages(std::size_t size) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const bool is_large = size >= huge_page;
  // What alignment leaves over is never touched, and so costs nothing.
  std::size_t mapped = size + (is_large ? huge_page : 0);
  data_ = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) {
    throw std::bad_alloc();
  }
  mapping_ = {data_, Unmap{mapped}};
  if (is_large) {
    std::align(huge_page, size, data_, mapped);
    ::madvise(data_, size, MADV_HUGEPAGE);  // A refusal only costs speed.
  }
}

void ZeroedPages::Unmap::operator()(void* mapping) const noexcept { ::munmap(mapping, size); }

}  // namespace tapeline::feeds::itch
