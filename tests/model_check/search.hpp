#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>

#include "model_check/order_sites.hpp"
#include "model_check/ring_threads.hpp"

namespace tapeline::model_check {

/// Which executions of a scenario are tried.
enum class Coverage : std::uint8_t {
  exhaustive,  ///< Every fair interleaving, with every load both fresh and one store stale.
  bounded,     ///< The same, up to three preemptions: two spin loops make too many otherwise.
  random,      ///< A seeded sample, in which a load may be two stores stale.
  glance,      ///< The start of that sample.
};

struct Scenario {
  std::string_view name;
  std::size_t capacity;
  Script script;
  void (*write)(Writer&, Script);
  void (*read)(Reader&, Script);
  Coverage coverage;

  friend void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }
};

struct Verdict {
  bool passed;
  std::uint64_t executions;
  std::string cause;
  std::string history;  ///< Each access of the failing execution, with its source line.
};

/// One execution. Relacy makes it afresh each time, and can pass it no argument.
class Execution : public rl::test_suite<Execution, 2> {
 public:
  static inline const Scenario* scenario = nullptr;

  Execution() { writer_.declare_backlog(std::chrono::nanoseconds(1)); }

  void thread(unsigned index) {
    if (index == 0) {
      scenario->write(writer_, scenario->script);
    } else {
      scenario->read(reader_, scenario->script);
    }
  }

 private:
  // Relacy would not give a member the ring's alignment.
  std::unique_ptr<Ring> ring_ = std::make_unique<Ring>(scenario->capacity);
  Writer writer_{*ring_};
  Reader reader_{*ring_};
};

[[nodiscard]] inline rl::scheduler_type_e scheduler_for(Coverage coverage) noexcept {
  if (coverage == Coverage::exhaustive) {
    return rl::sched_full;
  }
  return coverage == Coverage::bounded ? rl::sched_bound : rl::sched_random;
}

/// Runs the scenario until an execution fails or its coverage is reached.
[[nodiscard]] inline Verdict search(const Scenario& scenario, OrderSites& sites) {
  rl::ostringstream history;
  std::ostream nowhere(nullptr);
  rl::test_params params;
  params.output_stream = &history;
  params.progress_stream = &nowhere;
  params.search_type = scheduler_for(scenario.coverage);
  params.context_bound = 3;
  params.iteration_count = scenario.coverage == Coverage::glance ? 500 : 20'000;
  params.execution_depth_limit = 10'000;

  Execution::scenario = &scenario;
  RelacyMemory::sites = &sites;
  const bool passed = rl::simulate<Execution>(params);
  return {.passed = passed,
          .executions = params.stop_iteration,
          .cause = rl::test_result_str(params.test_result),
          .history = std::string(history.view())};
}

}  // namespace tapeline::model_check
