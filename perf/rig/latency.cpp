#include <cmath>
#include <utility>
#include <vector>

#include <tapeline/perf/latency.hpp>
#include <tapeline/perf/schedule.hpp>

namespace tapeline::perf {

std::optional<double> Latency::add(std::span<const std::int64_t> due,
                                   std::span<const std::int64_t> releasable,
                                   std::span<const std::int64_t> emitted,
                                   double nanoseconds_a_tick) {
  const auto between = [nanoseconds_a_tick](std::int64_t start, std::int64_t end) {
    return static_cast<double>(end - start) * nanoseconds_a_tick;
  };
  std::vector<double> own;
  own.reserve(releasable.size());
  for (std::size_t trade = due.size() / 100; trade < releasable.size(); ++trade) {
    total.add(std::llround(between(due[trade], emitted[trade])));
    wait.add(std::llround(between(due[trade], releasable[trade])));
    engine.add(std::llround(own.emplace_back(between(releasable[trade], emitted[trade]))));
  }
  return own.empty() ? std::nullopt : std::optional(median(std::move(own)));
}

}  // namespace tapeline::perf
