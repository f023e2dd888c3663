#include <thread>

#include <tapeline/perf/ticks.hpp>

namespace tapeline::perf {

double nanoseconds_a_tick() {
  static const double measured = [] {
    std::int64_t elapsed = 0;
    const double nanoseconds = nanoseconds_of([&] {
      const std::int64_t start = ticks();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      elapsed = ticks() - start;
    });
    return nanoseconds / static_cast<double>(elapsed);
  }();
  return measured;
}

}  // namespace tapeline::perf
