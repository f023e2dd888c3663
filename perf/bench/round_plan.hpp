#pragma once

#include <cstddef>
#include <string>

#include <tapeline/perf/bench.hpp>

namespace tapeline::perf {

/// How the schedule at one rate is cut into rounds.
struct RoundPlan {
  /// `usual` is the duration in seconds, unless the options have one.
  [[nodiscard]] static RoundPlan of(const BenchOptions& options, std::size_t ports, double rate,
                                    double usual);

  std::size_t trades = 0;  ///< In each.
  std::size_t rounds = 0;
  std::string obstacle{};  ///< Why it cannot be run, and what to change.
};

}  // namespace tapeline::perf
