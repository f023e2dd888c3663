#pragma once

#include <chrono>
#include <cstdint>

namespace tapeline::perf {

/// The CPU's counter, which costs a third of the system clock and is the same on every core.
[[nodiscard]] inline std::int64_t ticks() noexcept {
#if defined(__x86_64__)
  return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#else
  return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
}

/// Measured against the steady clock on first use, which takes 20 ms.
[[nodiscard]] double nanoseconds_a_tick();

[[nodiscard]] inline std::int64_t ticks_in(std::chrono::nanoseconds time) {
  return static_cast<std::int64_t>(static_cast<double>(time.count()) / nanoseconds_a_tick());
}

template <class Work>
[[nodiscard]] double nanoseconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace tapeline::perf
