#include <array>
#include <iostream>
#include <vector>

#include <gtest/gtest.h>

#include "model_check/name_table_threads.hpp"
#include "model_check/shared_tape_threads.hpp"
#include "model_check/written_orders.hpp"

namespace tapeline::model_check {
namespace {

constexpr auto scenarios =
    std::to_array<SharedTape::Scenario>({{"tst", 4}, {"ttt", 1}, {"stssttsttt", 2}});

/// Of the first scenario that fails, or else of the last.
Verdict search_tapes(Coverage coverage, OrderSites& sites) {
  Verdict verdict{};
  for (const SharedTape::Scenario& scenario : scenarios) {
    SharedTape::scenario = scenario;
    verdict = search<SharedTape>(coverage, sites);
    if (!verdict.passed) {
      break;
    }
  }
  return verdict;
}

TEST(SharedTapeModel, AReaderGetsEachRecordWholeAndInOrderOrCountsItAsMissed) {
  OrderSites sites;
  const Verdict verdict = search_tapes(Coverage::random, sites);
  EXPECT_TRUE(verdict.passed) << verdict.history;
  expect_every_order_reached(TAPELINE_SOURCE "/feeds/outputs/shm/broadcast_ring.hpp", sites.seen());
  expect_every_order_reached(TAPELINE_SOURCE "/feeds/outputs/shm/protocol.hpp", sites.seen());
}

TEST(SharedTapeModel, WeakeningAnyOneOrderFailsTheCheck) {
  OrderSites reached;
  ASSERT_TRUE(search_tapes(Coverage::glance, reached).passed);
  ASSERT_FALSE(reached.seen().empty());
  for (const OrderSite& site : reached.seen()) {
    OrderSites sites(site);
    const Verdict verdict = search_tapes(Coverage::random, sites);
    EXPECT_FALSE(verdict.passed) << "no scenario needs " << site.file << ':' << site.line;
    std::cout << site.file << ':' << site.line << " relaxed: " << verdict.cause << '\n';
  }
}

TEST(NameTableModel, ANumberThatCameWithARecordIsLookedUpWithNoLock) {
  OrderSites sites;
  const Verdict verdict = search<SharedNames>(Coverage::random, sites);
  EXPECT_TRUE(verdict.passed) << verdict.history;
}

TEST(NameTableModel, TheCheckFailsIfALinkIsClaimedWithoutRelease) {
  OrderSites sites;
  SharedNames::claims_release = false;
  EXPECT_FALSE(search<SharedNames>(Coverage::random, sites).passed);
  SharedNames::claims_release = true;
}

}  // namespace
}  // namespace tapeline::model_check
