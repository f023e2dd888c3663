#include "feeds/outputs/tables/bad_records.hpp"

#include <string>

#include <gmock/gmock.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/scratch_directory.hpp"

namespace tapeline::feeds {
namespace {

TEST(BadRecords, ADiskThatFailsEndsTheRunAndIsNoFaultOfTheFeed) {
  const testing::ScratchDirectory scratch;
  BadRecords records({"feed"}, scratch.path("missing"));
  for (std::uint64_t line = 0; line < 300; ++line) {
    ASSERT_NO_THROW(records.add(0, line, "it is bad", std::string(10'000, 'x')));
  }
  detail::Ring<Row> ring(4);
  Output<Row> output(ring);
  EXPECT_THAT([&] { records.source()->poll({}, output); },
              ::testing::ThrowsMessage<FeedError>(::testing::HasSubstr("--temp-dir")));
}

}  // namespace
}  // namespace tapeline::feeds
