#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <vector>

#include <poll.h>

#include <tapeline/core/detail/relax.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline::detail {

/// Passes the time between steps that found no work.
///
/// Nothing wakes a thread when a record enters its ring, because that would put a system call on
/// the writer's path. So sleeps start short, and double up to a bound while the quiet lasts.
class Idler {
 public:
  Idler(Idle strategy, std::chrono::nanoseconds max_sleep, std::size_t most_descriptors);

  /// Call after a step that did work.
  void reset() noexcept { idle_steps_ = 0; }

  /// Call after a step that did none, with what that step asked to be woken by.
  void idle(std::chrono::nanoseconds now, std::chrono::nanoseconds deadline,
            std::span<const int> descriptors) noexcept {
    if (strategy_ == Idle::spin) {
      relax();
    } else {
      wait(now, deadline, descriptors);
    }
  }

 private:
  void wait(std::chrono::nanoseconds now, std::chrono::nanoseconds deadline,
            std::span<const int> descriptors) noexcept;
  bool sleep(std::chrono::nanoseconds duration, std::span<const int> descriptors) noexcept;

  Idle strategy_;
  std::chrono::nanoseconds max_sleep_;
  std::size_t idle_steps_ = 0;
  bool woken_by_descriptor_ = false;
  std::vector<pollfd> watched_;
};

}  // namespace tapeline::detail
