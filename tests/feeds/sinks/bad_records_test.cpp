#include <string>

#include <gmock/gmock.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/sinks/bad_records.hpp>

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
