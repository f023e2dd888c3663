#pragma once

// On AMD's Zen 4, a core takes a cache line from another several times faster if that one has
// written to it than if it has only read it. So there, both ends of a ring write to slots that they
// own and have no use for. docs/reference/performance.md has the figures.

#include <atomic>
#include <cstddef>

#include <tapeline/core/item.hpp>

namespace tapeline::detail {

class LineOwnership {
 public:
  /// Zen 3 is of the same family, without AVX-512. Zen 5 loses by it between near cores.
  [[nodiscard]] static bool favours_dirty_lines() noexcept {
#if defined(__x86_64__)
    return __builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
  }

  template <class T>
  static void dirty(const Item<T>& slot) noexcept {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the caller owns the slot
    *reinterpret_cast<volatile std::byte*>(const_cast<Item<T>*>(&slot)) = {};
  }

  /// The writer calls this now and then, if dirty lines are favoured.
  void note_writer() noexcept {
    if (writer_.load(std::memory_order_relaxed) != this_thread()) {
      writer_.store(this_thread(), std::memory_order_relaxed);
    }
  }
  /// For the reader. Within one thread it would be wasted.
  [[nodiscard]] bool wants_dirty_lines() const noexcept {
    const void* const writer = writer_.load(std::memory_order_relaxed);
    return writer != nullptr && writer != this_thread();
  }

 private:
  [[nodiscard]] static const void* this_thread() noexcept {
    static thread_local char mark = 0;
    return &mark;
  }

  std::atomic<const void*> writer_{nullptr};
};

}  // namespace tapeline::detail
