#include <gtest/gtest.h>

#include <tapeline/core/counters.hpp>

namespace tapeline {
namespace {

TEST(Counters, OneOwnerAndNameIsOneCounter) {
  CounterRegistry registry;
  Counter& late = registry.counter("merge", "late");
  late.add(2);
  for (int other = 0; other < 1000; ++other) {
    registry.counter("other" + std::to_string(other), "late").add();
  }
  registry.counter("merge", "late").add();

  EXPECT_EQ(late.value(), 3U);
  EXPECT_EQ(registry.value("merge", "late"), 3U);
  EXPECT_EQ(registry.value("merge", "forced"), 0U);
  EXPECT_EQ(registry.total("late"), 1003U);
  EXPECT_EQ(registry.read().front().owner, "merge");
}

TEST(Counters, ALedgerBalancesOnlyWhenEveryRecordIsAccountedFor) {
  CounterRegistry registry;
  registry.counter("keep", "in").set(10);
  registry.counter("keep", "out").set(4);
  registry.counter("keep", "filtered").set(3);
  registry.counter("keep", "rejected").set(2);
  EXPECT_FALSE(registry.ledger("keep").balanced());
  registry.counter("keep", "dropped").set(1);
  EXPECT_TRUE(registry.ledger("keep").balanced());
}

}  // namespace
}  // namespace tapeline
