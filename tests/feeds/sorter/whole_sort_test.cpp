#include <csignal>

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "feeds/scratch_directory.hpp"
#include "feeds/sorter/sort_fixture.hpp"

namespace tapeline::feeds::sort_testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// What one copy of the rows takes on disk.
std::uint64_t stored_size(const Samples& samples) {
  std::uint64_t size = 0;
  for (const Sample& sample : samples) {
    size += 32 + sample.text.size();
  }
  return size;
}

// Makes writes past `bytes` fail as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    EXPECT_EQ(::getrlimit(RLIMIT_FSIZE, &before_), 0);
    const rlimit limit{bytes, before_.rlim_max};
    EXPECT_EQ(::setrlimit(RLIMIT_FSIZE, &limit), 0);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    EXPECT_EQ(::setrlimit(RLIMIT_FSIZE, &before_), 0);
    EXPECT_NE(std::signal(SIGXFSZ, handler_), SIG_ERR);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class SortWhole : public ::testing::Test {
 protected:
  SortSpace space_of(std::size_t memory, std::size_t inputs = 1) {
    return {{.memory = memory, .inputs = inputs, .directory = directory.path()}, workers};
  }

  static std::string failure_of(const Samples& samples, SortPlan plan, SortSpace& space) {
    SampleReader<Row> reader(samples, 0);
    const auto sorter = make_sorter(reader, plan, space);
    try {
      drain(*sorter, reader);
    } catch (const FeedError& error) {
      EXPECT_TRUE(reader.has_all_shares_back());
      return error.what();
    }
    return "no failure";
  }

  testing::ScratchDirectory directory;
  Workers workers;
};

TEST_F(SortWhole, AnInputThatFitsNeedsNoDirectory) {
  const Samples samples = rows_of(shuffled(40'000));
  SortSpace space({.memory = 4 * mib, .directory = directory.path("missing")}, workers);
  EXPECT_TRUE(same(sort(samples, SortPlan::whole, space).given, stably_sorted(samples)));
  EXPECT_EQ(space.bytes_spilled(), 0U);
}

TEST_F(SortWhole, OneInputMayUseWhatOthersLeave) {
  const Samples samples = rows_of(shuffled(10'000));
  SortSpace space = space_of(2 * mib, 50);
  for (int round = 0; round < 4; ++round) {
    EXPECT_TRUE(same(sort(samples, SortPlan::whole, space).given, stably_sorted(samples)));
  }
  EXPECT_EQ(space.bytes_spilled(), 0U);
}

TEST_F(SortWhole, ASmallInputStaysInMemoryWhenAnotherHasBorrowedItAll) {
  SortSpace space = space_of(256 * kib, 2);
  ASSERT_TRUE(space.try_borrow(128 * kib));
  ASSERT_FALSE(space.try_borrow(1));
  const Samples samples = rows_of(shuffled(500));
  EXPECT_TRUE(same(sort(samples, SortPlan::whole, space).given, stably_sorted(samples)));
  EXPECT_EQ(space.bytes_spilled(), 0U);
}

TEST_F(SortWhole, MergesInSeveralPassesWhenTheRunsAreTooMany) {
  const Samples samples = rows_of(shuffled(30'000));
  SortSpace space = space_of(16 * kib);
  EXPECT_TRUE(same(sort(samples, SortPlan::whole, space, 9).given, stably_sorted(samples)));
  EXPECT_GT(space.bytes_spilled(), 2 * stored_size(samples));
  EXPECT_LT(space.bytes_spilled(), 4 * stored_size(samples));
}

TEST_F(SortWhole, ASortedInputIsWrittenOnlyOnce) {
  const Samples samples = rows_of(ascending(30'000));
  SortSpace space = space_of(16 * kib);
  EXPECT_TRUE(same(sort(samples, SortPlan::whole, space).given, samples));
  EXPECT_GT(space.bytes_spilled(), 0U);
  EXPECT_LE(space.bytes_spilled(), stored_size(samples));
}

TEST_F(SortWhole, TakesRowsLongerThanTheWholeBudget) {
  Samples samples = rows_of(shuffled(2000));
  for (std::size_t index = 0; index < samples.size(); index += 150) {
    samples[index].text.append(index % 600 == 0 ? 3 * mib : 100 * kib, 'x');
  }
  for (const std::size_t memory : {std::size_t{0}, 64 * kib, 8 * mib}) {
    SortSpace space = space_of(memory);
    EXPECT_TRUE(same(sort(samples, SortPlan::whole, space, 4).given, stably_sorted(samples)));
  }
}

TEST_F(SortWhole, LeavesNoFileAndGivesBackItsMemoryWhenDropped) {
  const Samples samples = rows_of(shuffled(5000));
  SortSpace space = space_of(64 * kib);
  SampleReader<Row> reader(samples, 0);
  auto sorter = make_sorter(reader, SortPlan::whole, space);
  consume(sorter->take(1).records.front());
  EXPECT_GT(space.bytes_spilled(), 0U);
  EXPECT_THAT(directory.files(), IsEmpty());
  EXPECT_FALSE(space.try_borrow(32 * kib));
  sorter.reset();
  EXPECT_TRUE(space.try_borrow(32 * kib));
}

TEST_F(SortWhole, NamesADirectoryThatIsMissing) {
  const std::string missing = directory.path("missing");
  for (const SortPlan plan : {SortPlan::whole, SortPlan::narrow_window}) {
    SortSpace space({.memory = 16 * kib, .directory = missing}, workers);
    EXPECT_EQ(failure_of(rows_of(shuffled(5000)), plan, space),
              missing +
                  ": cannot create a temporary file: No such file or directory. Name a "
                  "directory that can be written to with --temp-dir.");
  }
}

TEST_F(SortWhole, NamesADirectoryThatIsFull) {
  SortSpace space = space_of(64 * kib);
  std::string message;
  {
    const FileSizeLimit limit(100 * kib);
    message = failure_of(rows_of(shuffled(5000)), SortPlan::whole, space);
  }
  EXPECT_THAT(message, AllOf(HasSubstr(directory.path()), HasSubstr("File too large"),
                             HasSubstr("more room with --temp-dir")));
}

}  // namespace
}  // namespace tapeline::feeds::sort_testing
