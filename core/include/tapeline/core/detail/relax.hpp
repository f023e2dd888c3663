#pragma once

namespace tapeline::detail {

/// Lends the core to its sibling, and spares a pipeline flush when the awaited store arrives.
inline void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace tapeline::detail
