#include <cstdint>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/merger.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline {
namespace {

TEST(MergerSpan, ABacklogOfKeysTooFarApartToPackTogetherLeavesInOrder) {
  for (const std::size_t ports : {8U, 20U, 130U}) {
    Merger<Trade, &Trade::ts_event> merger({.ports = ports, .capacity = 2048});
    std::mt19937_64 random(ports);
    std::vector<std::int64_t> sent;
    for (std::int64_t step = -4000; step < 4000; ++step) {
      const Trade trade{.ts_event = sent.emplace_back(step * (std::int64_t{1} << 51U))};
      ASSERT_TRUE(merger.port(random() % ports).try_push(trade));
    }
    for (std::size_t port = 0; port < ports; ++port) {
      merger.port(port).close();
    }
    std::vector<std::int64_t> merged;
    while (!merger.done()) {
      merger.poll({}, [&](const Trade& trade) { merged.push_back(trade.ts_event); });
    }
    EXPECT_TRUE(merged == sent) << ports << " ports";
  }
}

}  // namespace
}  // namespace tapeline
