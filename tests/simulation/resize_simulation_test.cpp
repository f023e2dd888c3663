// Resizes a region at random moments, between steps of elements that are fused at random and joined
// by tiny rings. TAPELINE_SEED=N repeats one run, and TAPELINE_SEEDS=N sets how many are made.

#include <algorithm>

#include <gtest/gtest.h>

#include "pinning/bars_graph.hpp"
#include "pinning/stepping.hpp"
#include "simulation/seeds.hpp"
#include "support/last_words.hpp"

namespace tapeline::simulation {
namespace {

class ResizedRun {
 public:
  ResizedRun(Graph& graph, Random& random)
      : random_(&random),
        assembly_(detail::blueprint_of(graph),
                  arrange(detail::active_part(detail::blueprint_of(graph).shape()).shape),
                  {random.pick<std::size_t>({1, 2, 16}), random.pick<std::size_t>({1, 3, 64})}) {}

  /// False if the input had ended.
  bool resize(std::size_t width) {
    for (std::size_t steps = random_->below(120); steps > 0; --steps) {
      step();
    }
    assembly_.pause(0);
    step_until([this] { return assembly_.has_drained(0); }, "the region never drains");
    return assembly_.resize(0, width,
                            [this](const detail::GraphShape& shape) { return arrange(shape); });
  }
  void finish() {
    step_until([this] { return assembly_.done(); }, "the graph is stuck");
  }

 private:
  detail::Arrangement arrange(const detail::GraphShape& shape) {
    std::vector<std::size_t> labels(shape.nodes.size());
    std::ranges::generate(labels, [&, most = random_->pick<std::size_t>({1, 3, 100})] {
      return random_->below(most);
    });
    return {detail::fuse_by_label(shape, labels)};
  }
  std::size_t step() {
    return assembly_.elements()[random_->below(assembly_.elements().size())].step({}).work;
  }
  void step_until(const auto& is_reached, const char* failure) {
    for (std::size_t idle_steps = 0; !is_reached(); idle_steps = step() == 0 ? idle_steps + 1 : 0) {
      require_that(idle_steps < 5000, failure);
    }
  }

  Random* random_;
  detail::Assembly assembly_;
};

/// Returns whether every resize came in the midst of the input.
bool simulate(std::uint64_t seed) {
  NameTable names;
  const std::vector<Trade> trades = test::random_trades(seed, 500, names);
  const BarOptions options{.busts = seed % 4 < 2 ? test::busts_of(trades, names) : nullptr};
  test::BarsGraph steady(test::listing(trades), names, 0, options);
  auto whole = test::all_in_one(steady.graph);
  test::settle(whole);

  Random random(seed);
  const bool is_usual = seed % 2 == 0;
  test::BarsGraph resized(
      test::listing(trades, [&](std::size_t /*next*/) { return !random.one_in(4); }), names,
      is_usual ? 2 : 1 + random.below(8), options);
  ResizedRun run(resized.graph, random);
  bool under_load = run.resize(is_usual ? 5 : 1 + random.below(8));
  for (std::size_t more = is_usual ? 1 : random.below(5); more > 0; --more) {
    under_load = run.resize(is_usual ? 1 : 1 + random.below(8)) && under_load;
  }
  run.finish();
  require_that(resized.bars == steady.bars, "the bars differ");
  require_that(resized.rejected == steady.rejected, "the rejected trades differ");
  return under_load;
}

TEST(Simulation, ResizingGivesTheBarsOfARunThatNeverResized) {
  const auto only = from_environment("TAPELINE_SEED");
  const std::uint64_t runs = only ? 1 : from_environment("TAPELINE_SEEDS").value_or(300);
  std::uint64_t under_load = 0;
  for (std::uint64_t run = 0; run < runs; ++run) {
    const std::uint64_t seed = only.value_or(run);
    const std::string repeat = "\nRepeat it with TAPELINE_SEED=" + std::to_string(seed) + "\n";
    const test::LastWords last_words("Failed\nthe run crashed or hung" + repeat);
    try {
      under_load += simulate(seed) ? 1U : 0U;
    } catch (const std::exception& error) {
      FAIL() << error.what() << repeat;
    }
  }
  EXPECT_GE(under_load, runs / 2);
}

}  // namespace
}  // namespace tapeline::simulation
