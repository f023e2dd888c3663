#include "pinning/src/idler.hpp"

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <thread>

namespace tapeline::detail {
namespace {

using std::chrono::nanoseconds;

constexpr std::size_t yields_before_sleeping = 100;
constexpr nanoseconds shortest_sleep = std::chrono::microseconds(20);
constexpr std::size_t most_doublings = 24;

}  // namespace

Idler::Idler(Idle strategy, nanoseconds max_sleep, std::size_t most_descriptors)
    : strategy_(strategy),
      max_sleep_(std::max(max_sleep, nanoseconds::zero())),
      watched_(most_descriptors) {}

void Idler::wait(nanoseconds now, nanoseconds deadline, std::span<const int> descriptors) noexcept {
  const std::size_t yields = strategy_ == Idle::backoff ? yields_before_sleeping : 0;
  const std::size_t idle_steps = idle_steps_++;
  if (idle_steps < yields) {
    woken_by_descriptor_ = false;
    std::this_thread::yield();
    return;
  }
  const std::size_t doublings = std::min(idle_steps - yields, most_doublings);
  nanoseconds duration = std::min(shortest_sleep * (std::int64_t{1} << doublings), max_sleep_);

  // A deadline that had passed, or a descriptor that was ready, before a step that did nothing
  // would end this sleep at once too, and the thread would spin.
  if (deadline > now && deadline < now + duration) {
    duration = deadline - now;
  }
  const bool woke_in_vain = idle_steps > 0 && woken_by_descriptor_;
  woken_by_descriptor_ = sleep(duration, woke_in_vain ? std::span<const int>() : descriptors);
}

bool Idler::sleep(nanoseconds duration, std::span<const int> descriptors) noexcept {
  std::ranges::transform(descriptors, watched_.begin(), [](int descriptor) {
    return pollfd{.fd = descriptor, .events = POLLIN, .revents = 0};
  });
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  const timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (duration - seconds).count()};
  // A signal only ends the sleep early, which does no harm.
  return ::ppoll(watched_.data(), descriptors.size(), &timeout, nullptr) > 0;
}

}  // namespace tapeline::detail
