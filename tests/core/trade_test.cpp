#include <gtest/gtest.h>

#include <tapeline/core/trade.hpp>

namespace tapeline {
namespace {

TEST(Trade, EveryCombinationOfItsBitsReadsBackAsItWasSet) {
  constexpr unsigned flags = 6;
  constexpr unsigned fields = 4;
  Trade trade;
  for (unsigned combination = 0; combination < (4U * 3U) << (flags + fields); ++combination) {
    const auto bit = [&](unsigned index) { return ((combination >> index) & 1U) != 0; };
    const auto kind = static_cast<TradeKind>((combination >> (flags + fields)) % 4);
    const auto side = static_cast<Side>((combination >> (flags + fields)) / 4);
    trade.set_kind(kind);
    trade.set_side(side);
    for (unsigned flag = 0; flag < flags; ++flag) {
      trade.set(static_cast<TradeFlag>(flag), bit(flag));
    }
    for (unsigned field = 0; field < fields; ++field) {
      trade.set_known(static_cast<TradeField>(field), bit(flags + field));
    }

    ASSERT_EQ(trade.kind(), kind);
    ASSERT_EQ(trade.side(), side);
    for (unsigned flag = 0; flag < flags; ++flag) {
      ASSERT_EQ(trade.has(static_cast<TradeFlag>(flag)), bit(flag));
    }
    for (unsigned field = 0; field < fields; ++field) {
      ASSERT_EQ(trade.knows(static_cast<TradeField>(field)), bit(flags + field));
    }
  }
}

TEST(Trade, AMergeFlagsItAndChangesNothingElse) {
  const Trade original{.ts_event = 5, .price = 290'000'000, .size = Trade::size_scale};
  Trade trade = original;
  RecordTraits<Trade>::flag(trade, {.bad_time = true});
  EXPECT_TRUE(trade.has(TradeFlag::bad_time));
  EXPECT_FALSE(trade.has(TradeFlag::late));
  trade.set(TradeFlag::bad_time, false);
  EXPECT_EQ(trade, original);
}

}  // namespace
}  // namespace tapeline
