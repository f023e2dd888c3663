#pragma once

#include <cstddef>
#include <cstdint>

namespace tapeline::detail {

/// The address `count` elements on. Unlike pointer arithmetic, it may lie beyond the array.
template <class T>
[[nodiscard]] const void* address_ahead(const T* from, std::size_t count) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only ever prefetched
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) +
                                       (count * sizeof(T)));
}

template <class T>
void prefetch_ahead(const T* from, std::size_t count) noexcept {
  __builtin_prefetch(address_ahead(from, count));
}

template <class T>
void prefetch_ahead_to_write(const T* from, std::size_t count) noexcept {
#if defined(__x86_64__)
  // Without a target flag, the builtin compiles to a read prefetch.
  asm volatile("prefetchw {(%0)|[%0]}" : : "r"(address_ahead(from, count)));
#else
  __builtin_prefetch(address_ahead(from, count), 1);
#endif
}

}  // namespace tapeline::detail
