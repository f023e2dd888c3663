// TAPELINE_SEED=N repeats one run. TAPELINE_SEEDS=N sets how many are made, from
// TAPELINE_FIRST_SEED.

#include <iostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "simulation/pipeline/oracle.hpp"
#include "support/last_words.hpp"

namespace tapeline::simulation::pipeline {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::uint64_t usual_runs = 500;
#else
constexpr std::uint64_t usual_runs = 3000;
#endif

TEST(PipelineSimulation, SeedsThatOnceFailedPass) {
  for (const std::uint64_t seed : {57256U, 63736U, 71422U, 72389U, 76544U, 90879U, 98420U}) {
    Random random(seed);
    const Market market = make_market(random, /*has_quotes=*/false, Feeds::first_three);
    Coverage coverage;
    EXPECT_NO_THROW(check(market, run(market, random, nullptr), coverage)) << seed;
  }
  for (const std::uint64_t seed : {3671U, 19514U, 91664U, 109894U, 144113U, 174229U, 191098U}) {
    Random random(seed);
    const Market market = make_market(random, /*has_quotes=*/false);
    Coverage coverage;
    EXPECT_NO_THROW(check(market, run(market, random, nullptr), coverage)) << seed;
  }
}

void simulate(bool has_quotes, std::vector<std::string> to_reach) {
  const auto only = from_environment("TAPELINE_SEED");
  const std::uint64_t first = only.value_or(from_environment("TAPELINE_FIRST_SEED").value_or(0));
  const std::uint64_t runs = only ? 1 : from_environment("TAPELINE_SEEDS").value_or(usual_runs);
  Coverage coverage;
  for (std::uint64_t seed = first; seed < first + runs; ++seed) {
    const std::string repeat = "\nRepeat it with TAPELINE_SEED=" + std::to_string(seed) + "\n";
    const test::LastWords last_words("Failed\nthe run crashed or hung" + repeat);
    Random random(seed);
    const Market market = make_market(random, has_quotes);
    try {
      check(market, run(market, random, only ? &std::cout : nullptr), coverage);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << repeat << (only ? describe(market) : "");
      ASSERT_LT(++coverage["failures"], from_environment("TAPELINE_FAILURES").value_or(1));
    }
  }
  to_reach.insert(to_reach.end(), {"trades", "losses", "recoveries", "resets", "late trades",
                                   "bad times", "retries", "host clock jumps"});
  for (const Dialect& dialect : dialects().subspan(1)) {
    to_reach.push_back((dialect.has_replay ? "recoveries of " : "messages of ") +
                       std::string(dialect.name));
  }
  for (const std::string& reached : to_reach) {
    EXPECT_GE(coverage[reached], runs / 10) << "the scenarios hardly reach: " << reached;
    std::cout << reached << ": " << coverage[reached] << '\n';
  }
}

TEST(PipelineSimulation, NoTradeIsLostUnreportedAlteredOrSilentlyOutOfOrder) {
  simulate(false, {});
}

TEST(PipelineSimulation, EachQuoteIsRightOrFlaggedStale) {
  simulate(true, {"true quotes", "stale quotes"});
}

}  // namespace
}  // namespace tapeline::simulation::pipeline
