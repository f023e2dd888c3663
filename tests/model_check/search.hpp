#pragma once

#include <cstdint>
#include <ostream>
#include <string>

#include "model_check/order_sites.hpp"
#include "model_check/relacy_memory.hpp"

namespace tapeline::model_check {

/// Which executions of a scenario are tried.
enum class Coverage : std::uint8_t {
  exhaustive,  ///< Every fair interleaving, with every load both fresh and one store stale.
  bounded,     ///< The same, up to three preemptions: two spin loops make too many otherwise.
  random,      ///< A seeded sample, in which a load may be two stores stale.
  glance,      ///< The start of that sample.
};

struct Verdict {
  bool passed;
  std::uint64_t executions;
  std::string cause;
  std::string history;  ///< Each access of the failing execution, with its source line.
};

[[nodiscard]] inline rl::scheduler_type_e scheduler_for(Coverage coverage) noexcept {
  if (coverage == Coverage::exhaustive) {
    return rl::sched_full;
  }
  return coverage == Coverage::bounded ? rl::sched_bound : rl::sched_random;
}

/// Runs executions until one fails or the coverage is reached.
template <class Execution>
[[nodiscard]] Verdict search(Coverage coverage, OrderSites& sites) {
  rl::ostringstream history;
  std::ostream nowhere(nullptr);
  rl::test_params params;
  params.output_stream = &history;
  params.progress_stream = &nowhere;
  params.search_type = scheduler_for(coverage);
  params.context_bound = 3;
  params.iteration_count = coverage == Coverage::glance ? 500 : 20'000;
  params.execution_depth_limit = 10'000;

  RelacyMemory::sites = &sites;
  const bool passed = rl::simulate<Execution>(params);
  return {.passed = passed,
          .executions = params.stop_iteration,
          .cause = rl::test_result_str(params.test_result),
          .history = std::string(history.view())};
}

}  // namespace tapeline::model_check
