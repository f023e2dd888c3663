#pragma once

#include <vector>

#include <sched.h>

namespace tapeline::engine {

/// Keeps the calling thread on some CPUs while it lives, since that thread reads and sorts too.
class Confinement {
 public:
  /// No CPUs mean no change.
  explicit Confinement(const std::vector<unsigned>& cpus) noexcept {
    cpu_set_t wanted{};
    for (const unsigned cpu : cpus) {
      CPU_SET(cpu, &wanted);
    }
    confined_ = !cpus.empty() && ::sched_getaffinity(0, sizeof(before_), &before_) == 0 &&
                ::sched_setaffinity(0, sizeof(wanted), &wanted) == 0;
  }
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement() {
    if (confined_) {
      ::sched_setaffinity(0, sizeof(before_), &before_);
    }
  }

 private:
  cpu_set_t before_{};
  bool confined_ = false;
};

}  // namespace tapeline::engine
