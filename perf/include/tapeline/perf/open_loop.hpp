#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <tapeline/core/trade.hpp>
#include <tapeline/perf/arrivals.hpp>
#include <tapeline/perf/schedule.hpp>
#include <tapeline/perf/ticks.hpp>
#include <tapeline/perf/two_cores.hpp>

namespace tapeline::perf {

struct Rig {
  TwoCores cores = TwoCores::usual();
  std::int64_t stall = 0;  ///< Ticks for which the consumer stops, halfway through.
};

/// What the two threads of a round tell each other outside the path.
struct alignas(2 * cache_line) Signals {
  std::atomic<bool> is_listening{false};
  std::atomic<bool> has_failed{false};
};

// A symbol's first trade costs more, so they are few enough for that to be as rare as in a day.
inline constexpr std::uint32_t symbol_count = 32;

/// The trades' symbols follow no short pattern.
[[nodiscard]] constexpr std::uint32_t symbol_of(std::uint64_t number) noexcept {
  return static_cast<std::uint32_t>((number * 0x9E37'79B9'7F4A'7C15) >> 40U) % symbol_count;
}

/// Returns the time that the schedule ran from.
template <class Path>
std::int64_t send_on_schedule(Path& path, const Schedule& schedule, const Signals& signals) {
  while (!signals.is_listening && !signals.has_failed) {
  }
  if constexpr (requires { path.warm_up(); }) {
    path.warm_up();
  }
  constexpr std::int64_t cent = Trade::price_scale / 100;
  std::int64_t now = ticks();
  const std::int64_t origin = now + 100'000;
  for (std::size_t index = 0; index < schedule.due.size(); ++index) {
    const Trade trade{.ts_event = schedule.due[index],
                      .ts_recv = origin + schedule.due[index],
                      .price = (10'000 + static_cast<std::int64_t>(index % 64)) * cent,
                      .size = 100 * Trade::size_scale,
                      .seq = index,
                      .instrument = symbol_of(index)};
    const std::uint32_t port = schedule.port[index];
    // Or the compiler would finish making it after the wait, on the engine's time.
    asm volatile("" : : "m"(trade));
    for (; now < trade.ts_recv; now = ticks()) {
      if constexpr (requires { path.idle(); }) {
        path.idle();
      }
    }
    while (!path.try_push(port, trade)) {
      if (signals.has_failed.load(std::memory_order_relaxed)) {
        return origin;
      }
    }
  }
  path.close();
  return origin;
}

/// Sends the schedule through `path` from one core to another. Throws if a trade was lost, repeated
/// or silently out of order.
///
/// For the producer, a path has `try_push(port, trade)`, `close()`, and perhaps `idle()` and
/// `warm_up()`. For the
/// consumer it has `poll(sink)` and `done()`, or else `receive(arrivals, signals, cores)`, which
/// says when it is listening and returns at the end.
template <class Path>
[[nodiscard]] Emitted run_open_loop(Path& path, const Schedule& schedule, const Rig& rig = {}) {
  Arrivals arrivals(schedule.due.size(), rig.stall);
  Signals signals;
  std::int64_t origin = 0;
  const auto consume = [&] {
    if constexpr (requires { path.done(); }) {
      signals.is_listening = true;
      while (!path.done()) {
        path.poll(arrivals);
      }
    } else {
      path.receive(arrivals, signals, rig.cores);
    }
  };
  const auto produce = [&] {
    try {
      origin = send_on_schedule(path, schedule, signals);
    } catch (...) {
      path.close();  // Or the consumer would wait for ever.
      throw;
    }
  };
  run_on_two_cores(produce, consume, rig.cores, &signals.has_failed);
  return arrivals.check(origin);
}

}  // namespace tapeline::perf
