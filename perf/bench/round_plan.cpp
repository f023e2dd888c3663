#include "perf/bench/round_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace tapeline::perf {
namespace {

double seconds_in(std::optional<std::chrono::nanoseconds> time, double otherwise) noexcept {
  return time ? std::chrono::duration<double>(*time).count() : otherwise;
}

/// The least that a round must hold, so that few of its trades are released by its end.
struct Need {
  double trades;
  const char* flag;
};

Need greatest_need(const BenchOptions& options, std::size_t ports, double rate) {
  const bool holds_often = options.load.has_quiet_feed || options.load.timing;
  return std::ranges::max(
      std::array{holds_often ? Need{10 * seconds_in(options.engine.hold, 0) * rate, "--max-hold"}
                             : Need{40 * static_cast<double>(ports), "--ports"},
                 Need{10 * static_cast<double>(options.load.burst), "--burst"},
                 Need{4 * seconds_in(options.stall, 0) * rate, "--stall"},
                 Need{seconds_in(options.round, 0) * rate, "--round"}},
      {}, &Need::trades);
}

}  // namespace

RoundPlan RoundPlan::of(const BenchOptions& options, std::size_t ports, double rate, double usual) {
  constexpr double usual_round = 0.02;  // Short enough that contenders meet the same host.
  constexpr double longest_unasked = 2;
  constexpr auto most = static_cast<double>(most_in_a_round);

  const Need need = greatest_need(options, ports, rate);
  if (need.trades > most) {
    return {.obstacle = fmt::format("{0} needs rounds of {1:.0f} trades at {2:.0f} a second, and a "
                                    "round holds 4M. Lower {0} or --rate.",
                                    need.flag, need.trades, rate)};
  }
  if (need.trades / rate >
      std::max({longest_unasked, seconds_in(options.duration, 0), seconds_in(options.round, 0),
                4 * seconds_in(options.stall, 0)}) *
          1.001) {
    return {.obstacle = fmt::format("{0} needs rounds of {1:.0f}s at {2:.0f} trades a second, for "
                                    "each contender. Lower it, or pass --duration {1:.0f}s.",
                                    need.flag, std::ceil(need.trades / rate), rate)};
  }
  const double in_all =
      options.duration ? seconds_in(options.duration, 0) * rate : std::min(usual * rate, most);
  const double wished =
      options.round ? 0 : std::min(std::clamp(usual_round * rate, 1000.0, most / 8), in_all);
  const double trades = std::max({need.trades, wished, 40.0});
  return {static_cast<std::size_t>(std::round(trades)),
          static_cast<std::size_t>(std::max(std::round(in_all / trades), 1.0))};
}

}  // namespace tapeline::perf
