#include <atomic>
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "pinning/bars_graph.hpp"

namespace tapeline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Resize : testing::Test {
  /// It runs flat out, but keeps the last of its trades until they are allowed.
  std::unique_ptr<Source<Trade>> source() {
    return listing(trades, [this](std::size_t next) {
      sent = next;
      return next < allowed;
    });
  }
  void run_on_to(std::size_t start, std::size_t limit) {
    allowed = limit;
    while (sent < start) {
      std::this_thread::yield();
    }
  }

  NameTable names;
  std::vector<Trade> trades = random_trades(1, 120'000, names);
  std::atomic<std::size_t> sent{0};
  std::atomic<std::size_t> allowed{0};
};

TEST_F(Resize, FromTwoToFiveToOneUnderLoadGivesTheBarsOfARunThatNeverResized) {
  BarsGraph steady(listing(trades), names, 0);
  steady.graph.run();
  ASSERT_GT(steady.bars.size(), 30'000U);

  for (const FusionOptions fusion :
       {FusionOptions{}, FusionOptions{.type = FusionType::channel_isolation},
        FusionOptions{.scheme = FusionScheme::legacy}}) {
    sent = allowed = 0;
    BarsGraph resized(source(), names, 2);
    auto run =
        std::async(std::launch::async, [&] { return resized.graph.run({.fusion = fusion}); });
    run_on_to(10'000, 60'000);
    EXPECT_EQ(resized.graph.resize("by_symbol", 5).old_width, 2U);
    run_on_to(70'000, 119'000);
    EXPECT_EQ(resized.graph.resize("by_symbol", 1).old_width, 5U);
    allowed = trades.size();
    run.get();
    EXPECT_TRUE(resized.bars == steady.bars);
    EXPECT_TRUE(resized.rejected == steady.rejected);
    EXPECT_GT(resized.graph.counters().value("bars[4]", "in"), 0U);
  }
}

TEST_F(Resize, WhatIsRefusedLeavesTheRunAsItWas) {
  BarsGraph job(source(), names, 2);
  auto run = std::async(std::launch::async, [&] { return job.graph.run(); });
  EXPECT_THAT([&] { job.graph.resize("by_venue", 2); },
              ThrowsMessage<ResizeError>(HasSubstr("Its regions are by_symbol")));
  EXPECT_THAT([&] { job.graph.resize("by_symbol", 9); },
              ThrowsMessage<ResizeError>(HasSubstr("max_width of 8")));
  allowed = trades.size();
  EXPECT_EQ(run.get().ledger.in, trades.size());
  EXPECT_THAT([&] { job.graph.resize("by_symbol", 3); },
              ThrowsMessage<ResizeError>(HasSubstr("has ended")));
}

TEST_F(Resize, IsRefusedUnderChannelExlocation) {
  BarsGraph job(source(), names, 2);
  auto run = std::async(std::launch::async, [&] {
    return job.graph.run({.fusion = {.type = FusionType::channel_exlocation}});
  });
  EXPECT_THAT([&] { job.graph.resize("by_symbol", 3); },
              ThrowsMessage<ResizeError>(HasSubstr("noChannelInfluence or channelIsolation")));
  allowed = trades.size();
  run.get();
}

}  // namespace
}  // namespace tapeline::test
