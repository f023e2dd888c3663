// TAPELINE_SEED=N repeats one run. TAPELINE_SEEDS=N sets how many are made on each SIMD target.

#include <algorithm>
#include <limits>
#include <string>

#include <gtest/gtest.h>

#include "simulation/reference_merge.hpp"
#include "support/last_words.hpp"
#include "support/simd_targets.hpp"

namespace tapeline::simulation {
namespace {

std::uint64_t count(const std::vector<Record>& records, bool Record::* flag) {
  return std::uint64_t(std::ranges::count(records, true, flag));
}

void check_downstream(const Scenario& scenario, const History& history) {
  std::vector<Record> expected = history.merged;
  std::erase_if(expected, [&](const Record& item) {
    return scenario.width != 0 && !item.is_mark && !is_kept(item);
  });
  require_that(history.delivered == expected, "the region changed the tape or moved a mark");

  std::int64_t promised = std::numeric_limits<std::int64_t>::min();
  for (const Record& item : history.merged) {
    require(item.key >= promised || item.late || item.bad_time, "broke the merge's mark", item);
    promised = item.is_mark ? item.key : promised;
  }
}

void check_ledger(const Scenario& scenario, const History& history) {
  std::uint64_t sent = 0;
  for (const Feed& feed : scenario.feeds) {
    sent += feed.items.size() - count(feed.items, &Record::is_mark);
  }
  const Ledger expected{
      .in = sent,
      .out = history.delivered.size() - count(history.delivered, &Record::is_mark),
      .filtered = history.merged.size() - history.delivered.size(),
      .rejected = history.rejected.size()};
  require_that(expected.balanced() && history.ledger == expected, "the ledger is wrong");
  const auto flagged = [&](bool Record::* flag) {
    return count(history.merged, flag) + count(history.rejected, flag);
  };
  require_that(history.counters.at("in") == sent &&
                   history.counters.at("late") == flagged(&Record::late) &&
                   history.counters.at("bad_time") == flagged(&Record::bad_time),
               "the merge's counters are wrong");
}

// With only files for input, another schedule must give the very same tape.
void check_repeatable(const Scenario& scenario, const History& history, Random& random) {
  const auto is_file = [](const Feed& feed) { return feed.backlog == Backlog::file; };
  if (scenario.options.ties == Ties::port && !scenario.options.max_hold &&
      std::ranges::all_of(scenario.feeds, is_file)) {
    const auto records = [](std::vector<Record> items) {
      std::erase_if(items, [](const Record& item) { return item.is_mark; });
      return items;
    };
    require_that(records(run_graph(scenario, random).merged) == records(history.merged),
                 "files gave a different tape on another schedule");
  }
}

void simulate(std::uint64_t seed, Coverage& coverage) {
  Random random(seed);
  const Scenario scenario = make_scenario(random);
  const History history = run_graph(scenario, random);
  require_that(history.finished, "the graph is stuck");
  require_that(history.counters.at("polls_cut_short") == 0, "a poll went round in circles");
  ReferenceMerge reference(scenario, history);
  reference.check();
  const std::uint64_t forced = history.counters.at("forced");
  require_that(forced == 0 ? reference.forced() == 0 : scenario.tight_buffer,
               "the count of forced records is wrong");
  check_downstream(scenario, history);
  check_ledger(scenario, history);
  check_repeatable(scenario, history, random);

  for (const auto& [name, value] : history.counters) {
    coverage[name] += value;
  }
  coverage["expired"] += reference.expired();
  coverage["full_rings"] += history.full_rings;
  coverage["text"] += scenario.text_keys ? history.ledger.in : 0;
  coverage["grouped"] += scenario.grouped ? history.ledger.in : 0;
}

TEST(Simulation, TheGraphFollowsTheReferenceOnEverySimdTarget) {
  const auto only = from_environment("TAPELINE_SEED");
  const std::uint64_t runs = only ? 1 : from_environment("TAPELINE_SEEDS").value_or(600);
  std::uint64_t next_seed = 0;
  test::for_each_simd_target([&] {
    Coverage coverage;
    for (std::uint64_t run = 0; run < runs && !HasFailure(); ++run) {
      const std::uint64_t seed = only.value_or(next_seed++);
      const std::string repeat = "\nRepeat it with TAPELINE_SEED=" + std::to_string(seed) + "\n";
      const test::LastWords last_words("Failed\nthe run crashed or hung" + repeat);
      try {
        simulate(seed, coverage);
      } catch (const std::exception& error) {
        Random again(seed);
        FAIL() << error.what() << "\nin " << describe(make_scenario(again)) << repeat;
      }
    }
    if (runs < 600 || HasFailure()) {
      return;
    }
    for (const char* reached :
         {"selected.two_way", "selected.sorted_heads", "selected.loser_tree", "selected.run_copy",
          "late", "bad_time", "rejected", "forced", "expired", "full_rings", "text", "grouped"}) {
      EXPECT_GT(coverage[reached], 100U) << "the scenarios hardly reach: " << reached;
    }
  });
}

}  // namespace
}  // namespace tapeline::simulation
