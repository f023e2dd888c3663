#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <tapeline/perf/schedule.hpp>

namespace tapeline::perf {

Schedule Schedule::even(std::size_t trades, std::size_t ports, double ticks_apart,
                        std::uint64_t seed, std::size_t burst) {
  std::mt19937_64 random(seed);
  Schedule schedule{.ports = ports};
  for (std::size_t trade = 0; trade < trades; ++trade) {
    const auto first_of_burst = static_cast<double>(trade - (trade % burst));
    schedule.add(static_cast<std::int64_t>(first_of_burst * ticks_apart),
                 static_cast<std::uint32_t>(random() % ports));
  }
  return schedule;
}

void Schedule::add(std::int64_t time, std::uint32_t its_port) {
  due.push_back(due.empty() ? time : std::max(time, due.back() + 1));
  port.push_back(its_port);
}

std::vector<std::int64_t> releasable_times(const Schedule& schedule,
                                           std::optional<std::int64_t> hold) {
  constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
  const std::size_t count = schedule.due.size();
  std::vector<std::int64_t> releasable;
  // From each trade up to `end`, which moves on until every port is among them.
  std::vector<std::size_t> on_port(schedule.ports);
  std::size_t silent = schedule.ports;
  for (std::size_t trade = 0, end = 0; trade < count; ++trade) {
    for (; silent > 0 && end < count; ++end) {
      silent -= on_port[schedule.port[end]]++ == 0 ? 1U : 0U;
    }
    const std::int64_t time = std::min(silent == 0 ? schedule.due[end - 1] : never,
                                       hold ? schedule.due[trade] + *hold : never);
    if (time > schedule.due.back()) {
      break;
    }
    releasable.push_back(time);
    silent += --on_port[schedule.port[trade]] == 0 ? 1U : 0U;
  }
  return releasable;
}

double exact_quantile(std::vector<double> samples, double share) {
  const auto rank = std::llround(std::ceil((share * static_cast<double>(samples.size())) - 1e-9));
  const auto nth = samples.begin() + std::max(rank - 1, 0LL);
  std::ranges::nth_element(samples, nth);
  return *nth;
}

}  // namespace tapeline::perf
