#include "feeds/sorter/sort_fixture.hpp"

namespace tapeline::feeds::sort_testing {
namespace {

constexpr std::int64_t far_future = std::int64_t{1} << 60;

class SortWindow : public ::testing::Test {
 protected:
  /// How many records are read before the first leaves.
  static std::size_t held_at_first(const Samples& samples, SortPlan plan, SortSpace& in) {
    SampleReader<Row> reader(samples, 0);
    const auto sorter = make_sorter(reader, plan, in);
    EXPECT_EQ(consume(sorter->take(1).records.front()), samples.front());
    return reader.given();
  }

  Workers workers;
  SortSpace space{{}, workers};
};

TEST_F(SortWindow, StaysNarrowForASortedInput) {
  const Samples samples = rows_of(ascending(20'000));
  SampleReader<Row> reader(samples, 0);
  const auto sorter = make_sorter(reader, SortPlan::narrow_window, space);
  EXPECT_TRUE(same(drain(*sorter, reader).given, samples));
  EXPECT_LE(reader.blocks_made(), 6U);
  EXPECT_EQ(held_at_first(samples, SortPlan::narrow_window, space), 512U);
}

TEST_F(SortWindow, TheWidestIsBoundedInRecordsAndInText) {
  EXPECT_EQ(held_at_first(rows_of(ascending(80'000)), SortPlan::wide_window, space), 72 * kib);
  EXPECT_LE(held_at_first(rows_of(ascending(2000), 10 * kib), SortPlan::wide_window, space),
            10 * mib / (10 * kib));
  SortSpace crowded({.inputs = 100'000}, workers);
  EXPECT_EQ(held_at_first(rows_of(ascending(1000)), SortPlan::wide_window, crowded), 320U);
}

TEST_F(SortWindow, WidensAheadOfNeed) {
  Keys keys = ascending(60'000);
  keys[1000] -= 20;
  keys[10'000] -= 5000;
  keys[55'000] -= 30'000;
  const Samples samples = trades_of(keys);
  const Outcome outcome = sort<Trade>(samples, SortPlan::narrow_window, space, 3);
  EXPECT_TRUE(same(outcome.given, stably_sorted(samples)));
  EXPECT_FALSE(outcome.sorts_whole);
}

TEST_F(SortWindow, NamesTheFirstRecordThatComesTooLateAndStaysFailed) {
  Keys keys = ascending(5000);
  keys[3000] = 100;
  keys[3001] = 50;
  const Samples samples = rows_of(keys);
  SampleReader<Row> reader(samples, 5);
  const auto sorter = make_sorter(reader, SortPlan::narrow_window, space);
  EXPECT_EQ(drain(*sorter, reader).disorder_at, 3001U);
  EXPECT_THROW(sorter->take(1), Disorder);
  EXPECT_TRUE(same(sort(samples, SortPlan::wide_window, space).given, stably_sorted(samples)));
}

TEST_F(SortWindow, ARecordMayEqualTheLastThatLeftButNotPrecedeIt) {
  Keys keys = ascending(1000);
  keys[512] = 255;
  EXPECT_TRUE(same(sort(rows_of(keys), SortPlan::narrow_window, space).given,
                   stably_sorted(rows_of(keys))));
  keys[512] = 254;
  EXPECT_EQ(sort(rows_of(keys), SortPlan::narrow_window, space).disorder_at, 513U);
}

TEST_F(SortWindow, RowsFarInTheFutureDoNotPinTheirBlocks) {
  Keys keys = ascending(60'000);
  for (std::size_t index = 10; index < keys.size(); index += 100) {
    keys[index] = far_future;
  }
  const Samples samples = rows_of(keys, 40);
  SortSpace small({.memory = 512 * kib}, workers);
  SampleReader<Row> reader(samples, 0);
  const auto sorter = make_sorter(reader, SortPlan::narrow_window, small);
  EXPECT_TRUE(same(drain(*sorter, reader).given, stably_sorted(samples)));
  EXPECT_FALSE(sorter->sorts_whole());
  // Of about 650 blocks of input, nearly all hold such a row.
  EXPECT_LT(reader.blocks_made(), 70U);
}

TEST_F(SortWindow, MoreFutureRowsThanItHoldsAreDisorder) {
  Keys keys = ascending(20'000);
  for (std::size_t index = 10; index < keys.size(); index += 20) {
    keys[index] = far_future;
  }
  SortSpace tiny({.memory = 64 * kib}, workers);
  EXPECT_TRUE(sort(rows_of(keys), SortPlan::narrow_window, tiny).disorder_at);
}

TEST_F(SortWindow, StepsThatTextEndsDoNotDependOnBatching) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    std::mt19937_64 random(seed);
    Samples samples = rows_of(ascending(600));
    for (Sample& sample : samples) {
      sample.text.append(random() % 20 == 0 ? random() % (20 * kib) : 0, 'x');
      sample.key -= random() % 40 == 0 ? static_cast<std::int64_t>(random() % (5 * seed)) : 0;
    }
    SortSpace tiny({.memory = 64 * kib}, workers);
    const Outcome outcome = sort(samples, SortPlan::narrow_window, tiny, 0);
    EXPECT_TRUE(outcome == sort(samples, SortPlan::narrow_window, tiny, seed)) << seed;
    EXPECT_TRUE(outcome.disorder_at || same(outcome.given, stably_sorted(samples))) << seed;
  }
}

TEST_F(SortWindow, ReturnsItsSharesWhenTheReaderFailsOrItIsDropped) {
  Keys keys = ascending(30'000);
  for (std::size_t index = 100; index < keys.size(); index += 30) {
    keys[index] -= 25;
  }
  const Samples samples = rows_of(keys);
  for (const SortPlan plan : {SortPlan::narrow_window, SortPlan::wide_window, SortPlan::whole}) {
    SampleReader<Row> failing(samples, 7);
    failing.fail_after(12'345);
    const auto sorter = make_sorter(failing, plan, space);
    EXPECT_THROW(drain(*sorter, failing), FeedError);
    EXPECT_TRUE(failing.has_all_shares_back());

    SampleReader<Row> reader(samples, 7);
    auto dropped = make_sorter(reader, plan, space);
    while (reader.given() < 12'345) {
      for (const Row& row : dropped->take(10).records) {
        consume(row);
      }
    }
    dropped.reset();
    EXPECT_TRUE(reader.has_all_shares_back());
  }
}

}  // namespace
}  // namespace tapeline::feeds::sort_testing
