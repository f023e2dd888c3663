#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "model_check/order_sites.hpp"
#include "model_check/ring_threads.hpp"
#include "model_check/search.hpp"

namespace tapeline::model_check {
namespace {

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

/// A memory order other than relaxed in the header's text, and the lines of its statement.
struct WrittenOrder {
  std::uint32_t first_line;
  std::uint32_t last_line;
};

std::vector<WrittenOrder> written_orders() {
  std::vector<WrittenOrder> orders;
  std::ifstream header(TAPELINE_RING_HEADER);
  std::uint32_t number = 0;
  std::uint32_t first_line = 1;
  std::size_t in_statement = 0;
  for (std::string line; std::getline(header, line);) {
    ++number;
    const std::string code = line.substr(0, line.find("//"));
    for (const char* order : {"consume", "acquire", "release", "acq_rel", "seq_cst"}) {
      for (const std::string prefix : {"memory_order_", "memory_order::"}) {
        for (auto found = code.find(prefix + order); found != std::string::npos;
             found = code.find(prefix + order, found + 1)) {
          ++in_statement;
        }
      }
    }
    if (code.find_first_of(";{") != std::string::npos) {
      orders.insert(orders.end(), in_statement, {first_line, number});
      in_statement = 0;
      first_line = number + 1;
    }
  }
  return orders;
}

TEST(RingOrders, TheScenariosReachEveryAcquireAndReleaseInTheHeader) {
  const std::vector<WrittenOrder> written = written_orders();
  const std::vector<OrderSite> reached = reached_sites();
  ASSERT_FALSE(written.empty()) << "no memory order found in " << TAPELINE_RING_HEADER;
  ASSERT_EQ(reached.size(), written.size())
      << "every ordered access must go through the Memory policy, and some scenario must run it";
  for (std::size_t i = 0; i < written.size(); ++i) {
    EXPECT_GE(reached[i].line, written[i].first_line);
    EXPECT_LE(reached[i].line, written[i].last_line);
  }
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
