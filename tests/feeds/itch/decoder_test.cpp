#include <unordered_map>

#include "feeds/io/input/order_table.hpp"
#include "feeds/itch/messages.hpp"
#include "feeds/venues/itch/venue.hpp"

namespace tapeline::testing {
namespace {

using namespace std::chrono_literals;
using Order = feeds::CompactOrder;
using feeds::OrderTable;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Itch : ::testing::Test, StreamRig {
  Itch() : StreamRig(feeds::itch_protocol) { input.options.venue = "XPSX"; }

  const Stock bac{};
};

TEST_F(Itch, AnExecutionHasThePriceOfTheReplacement) {
  EXPECT_THAT(send({bac.add(1, 'B', 100, 10'000), bac.replace(1, 2, 300, 10'100),
                    bac.cancel(2, 100), bac.execute(2, 200), bac.execute(2, 1), bac.execute(1, 1)}),
              ElementsAre(at_bell("XPSX,BAC-D,1.01,200,S,trade,900,4,,"),
                          at_bell("XPSX,BAC-D,,1,,trade,900,5,,no_price"),
                          at_bell("XPSX,BAC-D,,1,,trade,900,6,,no_price")));
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()),
              ElementsAre(HasSubstr("2 executions could not be priced")));
}

TEST_F(Itch, AnAuctionIsPrintedOnceAndItsFillsUseUpTheOrder) {
  EXPECT_THAT(send({'F' + bac.add(1, 'S', 100, 10'000).substr(1) + "MPID",
                    bac.execute_at(1, 60, 'N', 250'000), bac.cross(60), bac.cross(0),
                    bac.execute_at(1, 30, 'Y', 20'000), bac.execute(1, 10), bac.execute(1, 1)}),
              ElementsAre(at_bell("XPSX,BAC-D,25,60,,cross,901,3,O,"),
                          at_bell("XPSX,BAC-D,2,30,B,trade,900,5,,"),
                          at_bell("XPSX,BAC-D,1,10,B,trade,900,6,,"), HasSubstr("no_price")));
  EXPECT_EQ(outlet.tally().filtered, 2U);
}

TEST_F(Itch, AHiddenTradeHasNoSideAndItsFirstBustHasItsAmounts) {
  EXPECT_THAT(send({bac.trade(55), bac.bust(55), bac.bust(55)}),
              ElementsAre(at_bell("XPSX,BAC-D,1.005,5,,trade,55,1,,"),
                          at_bell("XPSX,BAC-D,1.005,5,,cancel,55,2,,"),
                          at_bell("XPSX,BAC-D,,,,cancel,55,3,,no_price")));
}

TEST_F(Itch, ALateStartLeavesEmptyOnlyWhatIsUnknown) {
  EXPECT_THAT(send({bac.replace(1, 2, 10, 30'000), bac.execute(2, 1), bac.directory(), bac.erase(2),
                    bac.execute(2, 1)}),
              ElementsAre(at_bell("XPSX,#7,3,1,,trade,900,2,,no_symbol"),
                          at_bell("XPSX,BAC-D,,1,,trade,900,5,,no_price")));
}

TEST_F(Itch, ALocateHasItsLatestSymbolAndLocateZeroHasNone) {
  const Stock nameless{0, "ZERO"};
  EXPECT_THAT(column(symbol_column, {bac.cross(0), bac.bust(1), Stock{7, "NEW"}.directory(),
                                     bac.bust(1), nameless.trade(1), nameless.bust(1)}),
              ElementsAre("BAC-D", "NEW", "ZERO", "#0"));
}

TEST_F(Itch, SkipsUnknownTypesAcceptsLongerMessagesAndRejectsTheImpossible) {
  EXPECT_THAT(column(seq_column, {"", "z123", bac.add(1, 'B', 9, 1), bac.cancel(1, 1) + "more",
                                  bac.trade(1) + "more", bac.trade(2).substr(0, 43),
                                  bac.cross(~0ULL), bac.at(26 * hour).trade(3)}),
              ElementsAre("5"));
  EXPECT_THAT(tapeline::texts_of(input.findings.losses()),
              ElementsAre(HasSubstr("byte 24: a message of type P has 43 bytes"),
                          HasSubstr("a cross has"), HasSubstr("past the end of the day")));
  EXPECT_EQ(outlet.tally().rejected, 3U);
}

TEST_F(Itch, OnlyOrdersAndTradesAdvance) {
  send({bac.event('O'), bac.directory(), bac.head('H') + padded("", 14)});
  EXPECT_EQ(outlet.progress(), feeds::TradeOutlet::no_progress);
  send({bac.at(bell + 1).erase(1)});
  EXPECT_EQ(outlet.progress(), midnight + bell + 1);
  send({bac.at(bell + 2).trade(1), bac.at(23 * hour).erase(1), bac.at(70 * hour).erase(1)});
  EXPECT_EQ(outlet.progress(), midnight + bell + 2);
  restates = true;
  send({bac.at(bell + 3).erase(1)});
  EXPECT_EQ(outlet.progress(), midnight + bell + 2);
}

TEST_F(Itch, WhatThePacketLacksIsEmptyAndAMissingVenueIsNoted) {
  input.options.venue.reset();
  sequence = 0;
  arrival.timed = false;
  send({bac.directory()});
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()), IsEmpty());
  EXPECT_THAT(send({bac.erase(1), bac.trade(1)}),
              ElementsAre("1692711000000000000,,,BAC-D,1.005,5,,trade,1,,,"));
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()), ElementsAre(HasSubstr(",venue=XPSX")));
}

TEST_F(Itch, TheOptionOutranksTheClock) {
  input.options.date = 2014y / 11 / 11;
  EXPECT_THAT(column(time_column, {bac.trade(1)}), ElementsAre("1415716200000000000"));
}

TEST_F(Itch, TheClockOutranksTheNameEvenPastMidnight) {
  input.name = "20141111.pcap";
  arrival.time = midnight + day + second;
  EXPECT_THAT(column(time_column, {bac.at(day - second).trade(1)}),
              ElementsAre(std::to_string(midnight + day - second)));
}

TEST_F(Itch, WithoutAClockEachFileIsDatedByItsNameOrRefused) {
  arrival.time = 5;
  send({bac.directory()});
  EXPECT_THAT([&] { send({bac.trade(1)}); }, throws_feed_error("Add ,date="));
  feeds::FeedInput named{"20141111.pcap"};
  arrival.input = &named;
  EXPECT_THAT(column(time_column, {bac.trade(1)}), ElementsAre("1415716200000000000"));
}

TEST_F(Itch, ANewDayForgetsOrdersAndSymbolsButNotItsOwnFirstMessage) {
  send({bac.add(1, 'B', 9, 10'000)});
  arrival.time += day;
  const Stock ibm{8, "IBM"};
  EXPECT_THAT(send({ibm.add(2, 'B', 9, 20'000), bac.execute(1, 1), ibm.execute(2, 1)}),
              ElementsAre(HasSubstr("XPSX,#7,,1,"),
                          "1692797400000000000,1692797400000001000,XPSX,IBM,2,1,S,trade,900,4,,"));
}

TEST_F(Itch, WrongTimesDoNotWipeTheDay) {
  send({bac.add(1, 'B', 9, 10'000), bac.at(23 * hour).add(2, 'B', 9, 20'000)});
  const std::int64_t now = arrival.time;
  for (const std::int64_t wrong : {now + 400 * day, now - 3 * day, std::int64_t{-1}}) {
    arrival.time = wrong;
    send({bac.erase(77)});
  }
  arrival.time = now;
  EXPECT_THAT(column(price_column, {bac.execute(1, 1), bac.execute(2, 1)}), ElementsAre("1", "2"));
}

TEST_F(Itch, AnyBytesAreSafeAndEveryTradeIsAccountedFor) {
  std::mt19937_64 random(1);
  send({bac.directory()});
  std::uint64_t bearing = 0;
  for (int round = 0; round < 5000; ++round) {
    const char type = "PQEB"[random() % 4];
    arrival.time = static_cast<std::int64_t>(random() >> (random() % 5));
    send({"AFDUXR"[random() % 6] + garbage(random, 40), type + garbage(random, random() % 60)});
    ASSERT_EQ(outlet.tally().all(), ++bearing);
  }
}

/// Fills the table, churns it and empties it, beside a plain map.
void compare_with_map(std::uint64_t seed, std::uint64_t (*ref_of)(std::uint64_t)) {
  std::mt19937_64 random(seed);
  OrderTable table;
  std::unordered_map<std::uint64_t, Order> map;
  const auto take_from_map = [&map](std::uint64_t ref) {
    const auto node = map.extract(ref);
    return node ? std::optional(node.mapped()) : std::nullopt;
  };
  const auto amount = [&] {
    return static_cast<std::uint32_t>((random() >> 32U) >> (random() % 33));
  };
  std::uint64_t issued = 0;
  for (int step = 0; step < 12'000; ++step) {
    const std::uint64_t action = random() % 9;
    const std::uint64_t ref = ref_of(action < 3 ? issued++ : random() % (issued + 1));
    const Order order{amount(), amount(), static_cast<Side>(random() % 3)};
    if (action < 4) {
      table.put_or_erase(true, ref, order);
      map[ref] = order;
    } else if (action < 6) {
      table.put_or_erase(false, ref, order);
      map.erase(ref);
    } else if (action == 6) {
      const std::optional<Order> old = take_from_map(ref);
      ASSERT_EQ(table.resize_order(ref, order.shares), old ? old->price : 0) << "seed " << seed;
      if (old) {
        map[ref] = {old->price, order.shares, old->side};
      }
    } else {
      const std::optional<Order> old = take_from_map(ref);
      ASSERT_EQ(table.reduce(ref, order.shares), old) << "seed " << seed << ", step " << step;
      if (old && old->shares > order.shares) {
        map[ref] = {old->price, old->shares - order.shares, old->side};
      }
    }
    ASSERT_EQ(table.size(), map.size()) << "seed " << seed << ", step " << step;
  }
  for (std::uint64_t index = 0; index <= issued; ++index) {
    ASSERT_EQ(table.take(ref_of(index)), take_from_map(ref_of(index))) << "seed " << seed;
  }
}

TEST(OrderTable, AgreesWithAPlainMap) {
  compare_with_map(1, [](std::uint64_t n) { return n; });
  compare_with_map(2, [](std::uint64_t n) { return ~n; });
  compare_with_map(3, [](std::uint64_t n) { return n << 32U; });
  compare_with_map(4, [](std::uint64_t n) { return n * 0x9e37'79b9'7f4a'7c15U; });
  // Multiples of the primes of its sizes all want the same bucket.
  compare_with_map(5, [](std::uint64_t n) { return n * 61 * 127 * 251 * 509 * 1021 * 2039; });
}

TEST(OrderTable, StridesDoNotSpillAndMemoryFollowsTheLiveOrders) {
  constexpr std::uint64_t live = 40'000;  // Enough for huge pages.
  for (const std::uint64_t stride : {1U, 4096U}) {
    OrderTable table;
    for (std::uint64_t n = 0; n < 2 * live; ++n) {
      table.put_or_erase(true, n * stride, {1, 1});
      table.put_or_erase(false, (n - live) * stride, {});
    }
    EXPECT_EQ(table.spilled(), 0U);
    EXPECT_LT(table.bytes(), 60 * live);
    for (std::uint64_t n = live; n < 2 * live; ++n) {
      table.take(n * stride);
    }
    EXPECT_LT(table.bytes(), 5000U);
  }
}

}  // namespace
}  // namespace tapeline::testing
