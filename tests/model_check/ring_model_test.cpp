#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "model_check/order_sites.hpp"
#include "model_check/ring_threads.hpp"
#include "model_check/search.hpp"
#include "model_check/written_orders.hpp"

namespace tapeline::model_check {
namespace {

struct Scenario {
  std::string_view name;
  std::size_t capacity;
  Script script;
  void (*write)(Writer&, Script);
  void (*read)(Reader&, Script);
  Coverage coverage;

  friend void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }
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

Verdict search(const Scenario& scenario, OrderSites& sites) {
  Execution::scenario = &scenario;
  return model_check::search<Execution>(scenario.coverage, sites);
}

constexpr Script three_laps = "rrmrsrrrmmrr";
constexpr Script long_script = "rrrrrmrrsrrrrrrrrmrrrrrsrrrrrrrrrrrmrrrr";

// A ring has one slot more than its capacity, so a script longer than the capacity wraps.
constexpr auto scenarios = std::to_array<Scenario>({
    {"EveryKind", 3, "rms", write_singly, read_singly, Coverage::exhaustive},
    {"OneWrap", 1, "rm", write_singly, read_singly, Coverage::exhaustive},
    {"EveryKindThroughOneSlot", 1, "rms", write_singly, read_singly, Coverage::bounded},
    {"RunsAcrossTheWrap", 2, "rrr", write_singly, read_runs, Coverage::bounded},
    {"LookAheadAcrossTheWrap", 2, "rmr", write_singly, read_ahead, Coverage::bounded},
    {"SpansAcrossTheWrap", 2, "pppp", write_spans, read_runs, Coverage::bounded},
    {"CloseOnAFullRing", 3, "rsm", fill_and_close, read_after_close, Coverage::exhaustive},
    {"Backlog", 2, "rr", write_with_backlog, read_with_backlog, Coverage::exhaustive},
    {"SinglyForThreeLaps", 3, three_laps, write_singly, read_singly, Coverage::random},
    {"RunsForThreeLaps", 3, three_laps, write_singly, read_runs, Coverage::random},
    {"LookAheadForThreeLaps", 3, three_laps, write_singly, read_ahead, Coverage::random},
    {"BacklogForThreeLaps", 3, three_laps, write_with_backlog, read_with_backlog, Coverage::random},
    // From a capacity of 16, the reader hands slots back in batches.
    {"SuccessorsForThreeLaps", 3, three_laps, write_singly, read_successors, Coverage::random},
    {"BatchedHandBack", 16, long_script, write_singly, read_runs, Coverage::random},
    {"AnIdleReaderHandsBackEverySlot", 16, long_script, write_after_drain, read_singly,
     Coverage::random},
});

class RingModel : public testing::TestWithParam<Scenario> {};

TEST_P(RingModel, HasNoRaceLossOrHang) {
  OrderSites sites;
  const Verdict verdict = search(GetParam(), sites);
  EXPECT_TRUE(verdict.passed) << verdict.history;
  std::cout << verdict.executions << " executions\n";
}

INSTANTIATE_TEST_SUITE_P(Scenarios, RingModel, testing::ValuesIn(scenarios));

/// The sites that the scenarios reach. A few executions of each are enough to find them.
std::vector<OrderSite> reached_sites() {
  OrderSites sites;
  for (Scenario scenario : scenarios) {
    scenario.coverage = Coverage::glance;
    EXPECT_TRUE(search(scenario, sites).passed) << scenario.name;
  }
  return sites.seen();
}

TEST(RingOrders, TheScenariosReachEveryAcquireAndReleaseInTheHeader) {
  expect_every_order_reached(TAPELINE_SOURCE "/core/include/tapeline/core/detail/ring.hpp",
                             reached_sites());
}

/// The first scenario that fails when `site` is relaxed, and how.
std::optional<std::string> failure_without(const OrderSite& site) {
  for (const Scenario& scenario : scenarios) {
    OrderSites sites(site);
    if (const Verdict verdict = search(scenario, sites); !verdict.passed) {
      return std::string(scenario.name) + ": " + verdict.cause;
    }
  }
  return std::nullopt;
}

TEST(RingOrders, WeakeningAnyOneFailsTheCheck) {
  const std::vector<OrderSite> sites = reached_sites();
  ASSERT_FALSE(sites.empty());
  for (const OrderSite& site : sites) {
    const std::optional<std::string> failure = failure_without(site);
    EXPECT_TRUE(failure) << "the order at ring.hpp:" << site.line
                         << " is needless, or no scenario depends on it";
    std::cout << "ring.hpp:" << site.line << " relaxed: " << failure.value_or("passes") << '\n';
  }
}

}  // namespace
}  // namespace tapeline::model_check
