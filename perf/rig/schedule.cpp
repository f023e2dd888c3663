#include "rig/schedule.hpp"

#include <algorithm>
#include <random>

namespace tapeline::perf {

Schedule Schedule::even(std::size_t trades, std::size_t ports, double ticks_apart,
                        std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Schedule schedule{.ports = ports, .due = {}, .port = {}};
  for (std::size_t trade = 0; trade < trades; ++trade) {
    schedule.due.push_back(static_cast<std::int64_t>(static_cast<double>(trade) * ticks_apart));
    schedule.port.push_back(static_cast<std::uint32_t>(random() % ports));
  }
  return schedule;
}

std::vector<std::int64_t> releasable_times(const Schedule& schedule) {
  std::vector<std::int64_t> releasable(schedule.due.size());
  std::vector<std::int64_t> next_on_port(schedule.ports, schedule.due.back());
  for (std::size_t trade = releasable.size(); trade-- > 0;) {
    next_on_port[schedule.port[trade]] = schedule.due[trade];
    releasable[trade] = std::ranges::max(next_on_port);
  }
  return releasable;
}

Percentiles Percentiles::of(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto at = [&](std::size_t thousandths) {
    return samples[(((samples.size() * thousandths) + 999) / 1000) - 1];
  };
  return {at(500), at(900), at(990), at(999), samples.back()};
}

Latency summarise(std::span<const std::int64_t> due, std::span<const std::int64_t> releasable,
                  std::span<const std::int64_t> emitted, double nanoseconds_a_tick) {
  const auto between = [&](auto from, auto to) {
    std::vector<double> samples(from.size());
    std::ranges::transform(from, to, samples.begin(), [&](std::int64_t start, std::int64_t end) {
      return static_cast<double>(end - start) * nanoseconds_a_tick;
    });
    return Percentiles::of(std::move(samples));
  };
  return {between(due, emitted), between(due, releasable), between(releasable, emitted)};
}

}  // namespace tapeline::perf
