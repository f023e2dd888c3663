#include <deque>
#include <future>
#include <thread>

#include "feeds/scratch_directory.hpp"
#include "feeds/sorter/sort_fixture.hpp"

namespace tapeline::feeds::sort_testing {
namespace {

TEST(SharedSpace, ManySortersOnSeveralThreadsShareATinyBudget) {
  constexpr std::size_t threads = 4;
  constexpr std::size_t each = 8;
  const testing::ScratchDirectory directory;
  Workers workers;
  SortSpace space({.memory = mib, .inputs = threads * each, .directory = directory.path()},
                  workers);
  const auto sort_several = [&](std::uint64_t seed) {
    const Samples samples = rows_of(shuffled(2000, seed));
    const Samples expected = stably_sorted(samples);
    std::deque<SampleReader<Row>> readers;
    std::vector<std::unique_ptr<Sorter<Row>>> sorters;
    // As in a merge, every sorter has read all its input before any is drained.
    for (std::size_t index = 0; index < each; ++index) {
      sorters.push_back(make_sorter(readers.emplace_back(samples, 0), SortPlan::whole, space));
      EXPECT_EQ(consume(sorters.back()->take(1).records.front()), expected.front());
    }
    for (std::size_t index = 0; index < each; ++index) {
      EXPECT_TRUE(same(drain(*sorters[index], readers[index], seed).given,
                       Samples(expected.begin() + 1, expected.end())));
    }
  };
  {
    std::vector<std::jthread> running;
    for (std::uint64_t seed = 1; seed <= threads; ++seed) {
      running.emplace_back(sort_several, seed);
    }
  }
  EXPECT_EQ(space.records_stored(), threads * each * 2000);
  EXPECT_EQ(space.records_given(), threads * each * 2000);
  EXPECT_GT(space.bytes_spilled(), 0U);
  EXPECT_TRUE(space.try_borrow(mib / 2));
  EXPECT_TRUE(directory.files().empty());
}

TEST(SharedSpace, ChunksSortedSideBySideSpillAndStayStable) {
  const testing::ScratchDirectory directory;
  Workers workers;
  SortSpace space({.memory = 4 * mib, .directory = directory.path()}, workers);
  const Samples samples = trades_of(shuffled(80'000));
  EXPECT_TRUE(same(sort<Trade>(samples, SortPlan::whole, space).given, stably_sorted(samples)));
  EXPECT_GT(space.bytes_spilled(), 0U);
}

TEST(SharedSpace, RowsMayBeReleasedOnAnotherThreadWhileMoreAreTaken) {
  const testing::ScratchDirectory directory;
  Workers workers;
  SortSpace space({.memory = 64 * kib, .directory = directory.path()}, workers);
  const Samples samples = rows_of(shuffled(5000));
  SampleReader<Row> reader(samples, 0);
  const auto sorter = make_sorter(reader, SortPlan::whole, space);
  Samples given;
  std::future<void> consuming;
  for (auto batch = sorter->take(200); batch.flow == Flow::data; batch = sorter->take(200)) {
    if (consuming.valid()) {
      consuming.get();
    }
    consuming =
        std::async(std::launch::async,
                   [&given, rows = std::vector(batch.records.begin(), batch.records.end())] {
                     for (const Row& row : rows) {
                       given.push_back(consume(row));
                     }
                   });
  }
  consuming.get();
  EXPECT_TRUE(same(given, stably_sorted(samples)));
}

}  // namespace
}  // namespace tapeline::feeds::sort_testing
