// The pairing against a plain reference, and against markets whose true trades are known.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "engine/duplicates/deduplicator.hpp"
#include "simulation/seeds.hpp"
#include "support/allocations.hpp"

namespace tapeline::testing {
namespace {

using feeds::DeduplicationOptions;
using feeds::Deduplicator;
using simulation::Random;
using Mode = DeduplicationOptions::Mode;

constexpr std::int64_t second = 1'000'000'000;

std::vector<Trade> pass_through(Deduplicator& once, const std::vector<Trade>& trades) {
  std::vector<Trade> out;
  const auto drain = [&] {
    std::ranges::copy(once.ready(), std::back_inserter(out));
    once.drop(once.ready().size());
  };
  for (const Trade& trade : trades) {
    once.take(trade);
    drain();
  }
  once.finish();
  drain();
  return out;
}

/// The manual's rules, with every trade compared to every other.
class Reference {
 public:
  explicit Reference(const NameTable& names) : names_(&names) {}

  /// Each trade and its copies, in the order in which the first of them came.
  [[nodiscard]] std::vector<std::vector<Trade>> pair(const std::vector<Trade>& trades,
                                                     std::size_t window) const {
    std::vector<std::vector<Trade>> sets;
    std::vector<std::size_t> began;
    std::size_t numbered = 0;
    for (const Trade& trade : trades) {
      std::size_t set = 0;
      // The trade itself takes a place in the window.
      while (set < sets.size() && (numbered - began[set] >= window || !joins(trade, sets[set]))) {
        ++set;
      }
      if (set == sets.size()) {
        sets.emplace_back();
        began.push_back(numbered);
      }
      sets[set].push_back(trade);
      numbered += id_of(trade) != 0 || trade.knows(TradeField::seq) ? 1U : 0U;
    }
    return sets;
  }

 private:
  [[nodiscard]] const Instrument& named(const Trade& trade) const {
    return names_->instrument(trade.instrument);
  }
  static std::uint64_t id_of(const Trade& trade) {
    return trade.knows(TradeField::trade_id) ? trade.trade_id : 0;
  }
  static bool both(TradeField field, const Trade& a, const Trade& b) {
    return a.knows(field) && b.knows(field);
  }
  static bool alike_in(TradeFlag flag, const Trade& a, const Trade& b) {
    return a.has(flag) == b.has(flag);
  }

  [[nodiscard]] bool joins(const Trade& trade, const std::vector<Trade>& set) const {
    return std::ranges::none_of(set,
                                [&](const Trade& one) {
                                  return named(one).input == named(trade).input ||
                                         contradict(one, trade);
                                }) &&
           std::ranges::any_of(set, [&](const Trade& one) {
             return agree_in_full(one, trade) || are_one_message(one, trade);
           });
  }

  [[nodiscard]] bool contradict(const Trade& a, const Trade& b) const {
    const Instrument& x = named(a);
    const Instrument& y = named(b);
    const std::int64_t apart = std::abs(a.ts_event - b.ts_event);
    const bool is_inferred = a.has(TradeFlag::time_inferred) || b.has(TradeFlag::time_inferred);
    return a.kind() != b.kind() || a.size != b.size ||
           (apart != 0 && (!is_inferred || apart % second != 0 || apart > 5 * second)) ||
           (!x.venue.empty() && !y.venue.empty() && x.venue != y.venue) ||
           (alike_in(TradeFlag::no_symbol, a, b) && x.symbol != y.symbol) ||
           (alike_in(TradeFlag::no_price, a, b) && a.price != b.price) ||
           (a.side() != Side::unknown && b.side() != Side::unknown && a.side() != b.side()) ||
           (id_of(a) != 0 && id_of(b) != 0 && id_of(a) != id_of(b)) ||
           (x.channel.is_session && x.channel == y.channel && both(TradeField::seq, a, b) &&
            a.seq != b.seq);
  }

  [[nodiscard]] bool agree_in_full(const Trade& a, const Trade& b) const {
    return a.ts_event == b.ts_event && named(a).venue == named(b).venue &&
           alike_in(TradeFlag::no_symbol, a, b) && alike_in(TradeFlag::no_price, a, b) &&
           ((id_of(a) != 0 && id_of(b) != 0) || (both(TradeField::seq, a, b) && a.seq == b.seq));
  }

  [[nodiscard]] bool are_one_message(const Trade& a, const Trade& b) const {
    if (!both(TradeField::seq, a, b) || a.seq != b.seq || id_of(a) != id_of(b)) {
      return false;
    }
    if (named(a).channel.id != 0 && named(b).channel.id != 0) {
      return named(a).channel == named(b).channel;
    }
    return id_of(a) != 0 &&
           (named(a).venue == named(b).venue || !alike_in(TradeFlag::no_symbol, a, b));
  }

  const NameTable* names_;
};

/// Each field has few values, so that most trades nearly match another. `ts_recv` tells them apart.
std::vector<Trade> near_misses(Random& random, NameTable& names) {
  std::vector<Trade> trades(random.pick<std::size_t>({20, 150, 400}));
  const auto odds = random.pick<std::size_t>({3, 8, 40});
  std::int64_t serial = 0;
  for (Trade& trade : trades) {
    trade.ts_recv = ++serial;
    trade.ts_event = serial / 100 + (random.one_in(odds) ? random.pick({1, 6}) * second : 0);
    trade.set(TradeFlag::time_inferred, random.one_in(odds));
    trade.set(TradeFlag::no_price, random.one_in(odds));
    trade.price = trade.has(TradeFlag::no_price) ? 0 : 5 + (random.one_in(odds) ? 1 : 0);
    trade.size = random.one_in(odds) ? 2 : 1;
    trade.set_kind(random.one_in(odds) ? TradeKind::cancel : TradeKind::trade);
    trade.set_side(random.one_in(odds) ? random.pick({Side::unknown, Side::sell}) : Side::buy);
    trade.set_known(TradeField::trade_id, !random.one_in(odds));
    trade.trade_id = trade.knows(TradeField::trade_id) ? random.below(4) : 0;
    trade.set_known(TradeField::seq, !random.one_in(odds));
    trade.seq = trade.knows(TradeField::seq) ? random.below(3) : 0;
    trade.set(TradeFlag::no_symbol, random.one_in(odds));
    const std::string symbol = std::string(trade.has(TradeFlag::no_symbol) ? "#" : "S") +
                               (random.one_in(odds) ? "2" : "1");
    const auto channel = random.pick<FeedChannel>({{},
                                                   {1, FeedKind::direct, true},
                                                   {1, FeedKind::direct, true},
                                                   {2, FeedKind::direct, true},
                                                   {3, FeedKind::direct, false}});
    const char* const venue = random.one_in(odds) ? random.pick<const char*>({"", "XBOS"}) : "XPSX";
    const auto input = static_cast<std::uint32_t>(random.below(4));
    trade.instrument = names.add_instrument(venue, symbol, input, 0, channel).value();
  }
  return trades;
}

TEST(Pairing, KeepsTheFirstOfEachSetThatTheReferenceFinds) {
  std::uint64_t duplicates = 0;
  std::uint64_t too_old = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    NameTable names;
    const std::vector<Trade> trades = near_misses(random, names);
    const DeduplicationOptions options{.mode = random.pick({Mode::live, Mode::unsorted}),
                                       .window = random.pick<std::size_t>({8, 64, 1024})};
    std::vector<Trade> expected;
    for (const std::vector<Trade>& set : Reference(names).pair(trades, options.window)) {
      expected.push_back(set.front());
    }
    Deduplicator once(names, options);
    ASSERT_EQ(pass_through(once, trades), expected) << "seed " << seed;
    ASSERT_EQ(once.counts().duplicates, trades.size() - expected.size()) << "seed " << seed;
    duplicates += once.counts().duplicates;
    too_old += once.counts().too_old;
  }
  EXPECT_GT(duplicates, 10'000U);
  EXPECT_GT(too_old, 0U);
}

TEST(Pairing, KeepsOneOfEachSetThatTheReferenceFindsInSortedFiles) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    NameTable names;
    std::vector<Trade> trades = near_misses(random, names);
    std::ranges::stable_sort(trades, {}, &Trade::ts_event);
    Deduplicator once(names, {.mode = Mode::sorted});
    const std::vector<Trade> kept = pass_through(once, trades);
    ASSERT_TRUE(std::ranges::is_sorted(kept, {}, &Trade::ts_event)) << "seed " << seed;
    const auto sets = Reference(names).pair(trades, trades.size());
    ASSERT_EQ(kept.size(), sets.size()) << "seed " << seed;
    for (const std::vector<Trade>& set : sets) {
      const auto stays = [&](const Trade& one) { return std::ranges::count(kept, one) == 1; };
      ASSERT_EQ(std::ranges::count_if(set, stays), 1) << "seed " << seed;
    }
  }
}

/// One channel's day as several recorders saw it. Each has a stretch of it, and may have begun too
/// late to know the first prices. The first has its start, and each overlaps the one before.
struct Recordings {
  explicit Recordings(Random& random) {
    const auto count = random.pick<std::size_t>({10, 200, 3000});
    const auto instant = random.pick<std::size_t>({1, 3, 700});
    has_price.resize(count);
    std::vector<std::uint32_t> inputs{0, 1, 2, 3};
    std::ranges::rotate(inputs, inputs.begin() + random.up_to(3));
    std::size_t reached = 1;
    for (const std::uint32_t input : inputs) {
      const std::size_t first = random.below(reached);
      const std::size_t end =
          input == inputs.back() ? count : first + 1 + random.below(count - first);
      const std::size_t priced_from = first + random.below(count / 4);
      const std::uint32_t instrument =
          names.add_instrument("XPSX", "IBM", input, 0, {7, FeedKind::direct, true}).value();
      for (std::size_t number = first; number < end; ++number) {
        Trade trade{.ts_event = static_cast<std::int64_t>(number / instant),
                    .price = number >= priced_from ? 100 : 0,
                    .size = 1,
                    .seq = number,
                    .instrument = instrument};
        trade.set(TradeFlag::no_price, trade.price == 0);
        has_price[number] = has_price[number] || trade.price != 0;
        merged.push_back(trade);
      }
      reached = std::max(reached, end);
    }
    std::ranges::stable_sort(merged, {}, [this](const Trade& trade) {
      return std::pair(trade.ts_event, names.instrument(trade.instrument).input);
    });
  }

  NameTable names;
  std::vector<Trade> merged;
  std::vector<bool> has_price;  // By seq: in any recording.
};

TEST(Pairing, GivesEachTradeOfOverlappingRecordingsOnceAndAsWholeAsAnyHasIt) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Recordings day(random);
    // However small the window, a whole instant is remembered.
    Deduplicator once(day.names, {.mode = Mode::sorted, .window = 4});
    std::vector<Trade> kept = pass_through(once, day.merged);
    ASSERT_TRUE(std::ranges::is_sorted(kept, {}, &Trade::ts_event)) << "seed " << seed;
    std::ranges::sort(kept, {}, &Trade::seq);
    ASSERT_EQ(kept.size(), day.has_price.size()) << "seed " << seed;
    for (std::size_t number = 0; number < kept.size(); ++number) {
      ASSERT_EQ(kept[number].seq, number) << "seed " << seed;
      ASSERT_EQ(kept[number].has(TradeFlag::no_price), !day.has_price[number]) << "seed " << seed;
    }
  }
}

class TwoStreams : public ::testing::Test {
 protected:
  Trade trade(std::uint32_t input, std::uint64_t id, std::int64_t time = 0) {
    return {.ts_event = time,
            .trade_id = id,
            .seq = id,
            .instrument = names.add_instrument("XPSX", "IBM", input).value()};
  }

  NameTable names;
};

TEST_F(TwoStreams, WhatTheFirstMissedOfAnInstantTakesItsOwnPlace) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    std::vector<Trade> merged;
    for (std::uint32_t input = 0; input < 2; ++input) {
      for (std::uint64_t id = 1; id <= 12; ++id) {
        if (input == 1 || random.one_in(2)) {
          merged.push_back(trade(input, id));
        }
      }
    }
    Deduplicator once(names, {.mode = Mode::sorted});
    const std::vector<Trade> kept = pass_through(once, merged);
    EXPECT_EQ(kept.size(), 12U) << "seed " << seed;
    EXPECT_TRUE(std::ranges::is_sorted(kept, {}, &Trade::seq)) << "seed " << seed;
  }
}

TEST_F(TwoStreams, ThatWerePairedBeforeAreOneStream) {
  const std::vector look_alikes{trade(0, 1), trade(1, 1), trade(2, 1)};
  Deduplicator once(names, {.mode = Mode::sorted, .paired_in = {5, 5}});
  EXPECT_EQ(pass_through(once, look_alikes), std::vector({look_alikes[0], look_alikes[1]}));
}

TEST_F(TwoStreams, AnInstantLeavesWhenAMarkPassesIt) {
  Deduplicator once(names, {.mode = Mode::sorted});
  once.take(trade(0, 1, 10));
  once.advance(10);
  EXPECT_TRUE(once.ready().empty());
  once.advance(11);
  EXPECT_EQ(once.ready().size(), 1U);
}

TEST_F(TwoStreams, LiveTheFirstCopyLeavesAtOnceAndNothingIsAllocated) {
  const Trade ours = trade(0, 0);
  const Trade theirs = trade(1, 0);
  Deduplicator once(names, {.mode = Mode::live, .window = 1024});
  std::size_t prompt = 0;
  test::watch_allocations(true);
  for (std::uint64_t id = 1; id <= 10'000; ++id) {
    for (Trade copy : {ours, theirs}) {
      copy.trade_id = id;
      copy.ts_event = static_cast<std::int64_t>(id);
      once.take(copy);
      prompt += copy.instrument == ours.instrument ? once.ready().size() : 0;
      once.drop(once.ready().size());
    }
  }
  test::watch_allocations(false);
  EXPECT_EQ(test::take_allocation_count(), 0U);
  EXPECT_EQ(prompt, 10'000U);
  EXPECT_EQ(once.counts().duplicates, 10'000U);
  EXPECT_EQ(once.counts().too_old, 0U);
}

/// A venue's trades on its own feed and on a consolidated one. Many are alike, and each feed may
/// lack some. Of one instant, either feed's may come first.
struct TwoKindsOfFeed {
  TwoKindsOfFeed(Random& random, bool has_losses) {
    const std::array instruments{
        names.add_instrument("XNYS", "BAC PRD", 0, 0, {1, FeedKind::direct}).value(),
        names.add_instrument("XNYS", "BACpD", 1, 0, {2, FeedKind::consolidated}).value()};
    for (std::int64_t time = 1; time <= 300; ++time) {
      const std::size_t count = 1 + random.below(4);
      std::array<std::vector<Trade>, 2> feeds;
      for (std::size_t feed = 0; feed < 2; ++feed) {
        for (std::size_t index = 0; index < count; ++index) {
          if (!has_losses || !random.one_in(4)) {
            const std::uint64_t id = merged.size() + feeds[0].size() + feeds[1].size() + 1;
            feeds[feed].push_back({time, time, 100, 1, id, id, instruments[feed]});
          }
        }
      }
      std::ranges::copy(feeds[0], std::back_inserter(direct));
      distinct += std::max(feeds[0].size(), feeds[1].size());
      if (random.one_in(2)) {
        std::swap(feeds[0], feeds[1]);
      }
      for (const std::vector<Trade>& feed : feeds) {
        std::ranges::copy(feed, std::back_inserter(merged));
      }
    }
  }

  NameTable names;
  std::vector<Trade> merged;
  std::vector<Trade> direct;
  std::size_t distinct = 0;
};

TEST(Displacing, GivesTheDirectTradesAndOnlyThoseConsolidatedOnesThatTheyLack) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const bool has_losses = seed % 2 == 1;
    const TwoKindsOfFeed day(random, has_losses);
    Deduplicator once(day.names, {.mode = random.pick({Mode::live, Mode::unsorted, Mode::sorted}),
                                  .window = random.pick<std::size_t>({8, 1024})});
    const std::vector<Trade> kept = pass_through(once, day.merged);
    ASSERT_TRUE(std::ranges::is_sorted(kept, {}, &Trade::ts_event)) << "seed " << seed;
    ASSERT_EQ(kept.size(), day.distinct) << "seed " << seed;
    ASSERT_EQ(once.take_displaced(), day.merged.size() - kept.size()) << "seed " << seed;
    ASSERT_TRUE(has_losses || kept == day.direct) << "seed " << seed;
  }
}

TEST(Displacing, AllocatesNothingLive) {
  Random random(1);
  const TwoKindsOfFeed day(random, /*has_losses=*/true);
  Deduplicator once(day.names, {.mode = Mode::live, .window = 64});
  test::watch_allocations(true);
  for (const Trade& trade : day.merged) {
    once.take(trade);
    once.drop(once.ready().size());
  }
  test::watch_allocations(false);
  EXPECT_EQ(test::take_allocation_count(), 0U);
  EXPECT_GT(once.counts().covered, 300U);
}

}  // namespace
}  // namespace tapeline::testing
