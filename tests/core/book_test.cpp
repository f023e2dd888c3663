#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/book.hpp>
#include <tapeline/core/consolidator.hpp>
#include <tapeline/core/order_map.hpp>

namespace tapeline {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(end));
  }
  std::uint64_t any() { return engine_(); }

 private:
  std::mt19937_64 engine_;
};

std::vector<PriceLevel> from_worst(const std::map<std::int64_t, std::int64_t>& sizes, Side side) {
  std::vector<PriceLevel> levels;
  levels.reserve(sizes.size());
  for (const auto& [price, size] : sizes) {
    levels.push_back({price, size});
  }
  if (side == Side::sell) {
    std::ranges::reverse(levels);
  }
  return levels;
}

TEST(Book, IsAPlainMapOfEachSide) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Dice dice(seed);
    const std::int64_t prices = 2 + dice.below(90);
    Book book;
    std::map<Side, std::map<std::int64_t, std::int64_t>> plain;
    for (int step = 0; step < 700; ++step) {
      const Side side = dice.below(2) == 0 ? Side::buy : Side::sell;
      const std::int64_t price = dice.below(prices) - (prices / 3);
      const bool sets = dice.below(4) == 0;
      const std::int64_t size = sets ? dice.below(3) * 40 : dice.below(90) - 35;
      const std::int64_t had = plain[side][price];
      const std::int64_t total = sets ? size : had + size;
      plain[side][price] = total;
      std::erase_if(plain[side], [](const auto& level) { return level.second <= 0; });

      const Book::Change change = sets ? book.set(side, price, size) : book.add(side, price, size);
      const std::vector<PriceLevel> levels = from_worst(plain[side], side);
      ASSERT_TRUE(std::ranges::equal(book.levels(side), levels)) << seed << ' ' << step;
      const auto better = std::ranges::count_if(levels, [&](PriceLevel one) {
        return side == Side::buy ? one.price > price : one.price < price;
      });
      ASSERT_EQ(std::tuple(change.size, change.depth, change.changed, change.fell_short),
                std::tuple(std::max<std::int64_t>(total, 0), better,
                           std::max<std::int64_t>(total, 0) != had, total < 0));
      PriceLevel round_lot;
      for (auto level = levels.rbegin(); level != levels.rend() && round_lot.size < 100; ++level) {
        round_lot = {level->price, round_lot.size + level->size};
      }
      ASSERT_EQ(book.round_lot(side, 100), round_lot.size >= 100 ? round_lot : PriceLevel());
      ASSERT_EQ(book.best(side), levels.empty() ? PriceLevel() : levels.back());
    }
  }
}

TEST(OrderMap, IsAPlainMap) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const std::int64_t ids = 1 + dice.below(900);
    OrderMap orders(std::pmr::get_default_resource(), seed);
    std::map<std::pair<std::uint64_t, std::uint32_t>, RestingOrder> plain;
    for (std::int64_t step = 0; step < 4000; ++step) {
      const OrderMap::Key key{static_cast<std::uint64_t>(dice.below(ids)) << (seed % 3 * 24),
                              static_cast<std::uint32_t>(dice.below(3))};
      const auto had = plain.extract({key.id, key.book});
      const auto expected = had ? std::optional(had.mapped()) : std::nullopt;
      ASSERT_EQ(orders.find(key) != nullptr, expected.has_value());
      if (dice.below(5) < 3) {
        ASSERT_EQ(orders.put(key, plain[{key.id, key.book}] = {step, 1, Side::buy}), expected);
      } else {
        ASSERT_EQ(orders.take(key), expected);
      }
      ASSERT_EQ(orders.size(), plain.size());
    }
  }
}

TEST(Records, HoldEachKindWhole) {
  Dice dice(1);
  const auto number = [&] { return static_cast<std::int64_t>(dice.any()); };
  const auto flags = [&](unsigned allowed) {
    return QuoteFlags(static_cast<unsigned>(dice.any()) & allowed);
  };
  const auto side = [&] {
    return PriceLevel{number(), (1 + dice.below(Quote::most_shares)) * Trade::size_scale};
  };
  for (int step = 0; step < 2000; ++step) {
    const auto received = dice.below(2) == 0 ? std::optional(number()) : std::nullopt;
    const auto seq =
        dice.below(2) == 0 ? std::optional(dice.any() & Quote::highest_seq) : std::nullopt;
    const Quote quote{number(), received, side(), side(), seq, 7, flags(0x1ff)};
    ASSERT_EQ(quote_in(record_of(quote)), quote);
    const Level level{number(), received,    dice.below(2) == 0 ? Side::buy : Side::sell,
                      number(), number(),    seq,
                      7,        flags(0x23f)};
    ASSERT_EQ(level_in(record_of(level)), level);
    Nbbo nbbo{number(), received, side(), side(), 7, 9, flags(0x3f)};
    nbbo.flags.set(QuoteFlag::crossed, nbbo.bid.price > nbbo.ask.price);
    ASSERT_EQ(nbbo_in(record_of(nbbo)), nbbo);
    ASSERT_FALSE(record_of(quote).is_trade() || record_of(level).is_control() ||
                 gives_way(record_of(nbbo)));
  }
}

/// The price, size and venue of the best bid, and then of the best ask.
using Best = std::tuple<std::int64_t, std::int64_t, std::string>;
using BestSides = std::pair<Best, Best>;

struct SentQuote {
  std::string venue;
  Quote quote;
};

/// Works one side out afresh from all of a symbol's quotes.
Best plain_best(const std::vector<SentQuote>& history, PriceLevel Quote::* side) {
  const bool is_bid = side == &Quote::bid;
  std::map<std::string, std::pair<PriceLevel, std::size_t>> standing;
  for (std::size_t index = 0; const auto& [venue, quote] : history) {
    const bool is_out =
        quote.flags.has(QuoteFlag::stale) || quote.flags.has(QuoteFlag::halted) ||
        quote.flags.has(is_bid ? QuoteFlag::bid_ineligible : QuoteFlag::ask_ineligible);
    if (const PriceLevel level = is_out ? PriceLevel() : quote.*side;
        standing[venue].first != level) {
      standing[venue] = {level, index};
    }
    ++index;
  }
  std::map<std::tuple<std::int64_t, std::int64_t, std::size_t>, Best> ranked;
  for (const auto& [venue, one] : standing) {
    if (const PriceLevel level = one.first; !level.is_empty()) {
      ranked[{is_bid ? -level.price : level.price, -level.size, one.second}] = {level.price,
                                                                                level.size, venue};
    }
  }
  return ranked.empty() ? Best() : ranked.begin()->second;
}

BestSides plain_nbbo(const std::vector<SentQuote>& history) {
  return {plain_best(history, &Quote::bid), plain_best(history, &Quote::ask)};
}

BestSides sides_of(const Nbbo& nbbo, const NameTable& names) {
  return {{nbbo.bid.price, nbbo.bid.size,
           std::string(nbbo.bid.is_empty() ? "" : names.instrument(nbbo.instrument).venue)},
          {nbbo.ask.price, nbbo.ask.size, std::string(names.conditions(nbbo.ask_venue))}};
}

TEST(Consolidator, GivesWhatAPlainRecomputationDoes) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Dice dice(seed);
    NameTable names;
    Consolidator markets(names);
    std::map<std::string, std::vector<SentQuote>> histories;
    const auto side = [&] {
      return dice.below(8) == 0
                 ? PriceLevel()
                 : PriceLevel{10 + dice.below(3), (1 + dice.below(2)) * Trade::size_scale};
    };
    for (std::int64_t step = 0, time = 0; step < 200; ++step, time += dice.below(2)) {
      const std::string symbol = "S" + std::to_string(dice.below(3));
      const std::string venue = "V" + std::to_string(dice.below(4));
      // Two inputs of one venue are one quote.
      const std::uint32_t instrument =
          names.add_instrument(venue, symbol, static_cast<std::uint32_t>(dice.below(2))).value();
      std::vector<SentQuote>& history = histories[symbol];
      std::vector<SentQuote> earlier = history;
      std::erase_if(earlier, [time](const SentQuote& one) { return one.quote.ts_event >= time; });
      ASSERT_EQ(sides_of(markets.prevailing({.ts_event = time, .instrument = instrument}), names),
                plain_nbbo(earlier));

      Quote quote{.ts_event = time, .bid = side(), .ask = side(), .instrument = instrument};
      for (const QuoteFlag flag : {QuoteFlag::stale, QuoteFlag::halted, QuoteFlag::bid_ineligible,
                                   QuoteFlag::ask_ineligible}) {
        quote.flags.set(flag, dice.below(12) == 0);
      }
      const BestSides before = plain_nbbo(history);
      history.push_back({venue, quote});
      const BestSides now = plain_nbbo(history);
      const std::optional<Nbbo> changed = markets.update(record_of(quote));
      ASSERT_EQ(changed ? std::optional(sides_of(*changed, names)) : std::nullopt,
                now != before ? std::optional(now) : std::nullopt)
          << seed << ' ' << step;
    }
  }
}

TEST(Consolidator, GivesALateTradeNoQuoteFromAfterIt) {
  NameTable names;
  Consolidator markets(names);
  const std::uint32_t ibm = names.add_instrument("XNYS", "IBM", 0).value();
  for (const std::int64_t time : {10, 20, 30}) {
    ASSERT_TRUE(markets.update(
        record_of(Quote{.ts_event = time, .bid = {time, Trade::size_scale}, .instrument = ibm})));
  }
  EXPECT_EQ(markets.prevailing({.ts_event = 25, .instrument = ibm}).bid.price, 20);
  EXPECT_TRUE(markets.prevailing({.ts_event = 15, .instrument = ibm}).bid.is_empty());
  EXPECT_EQ(markets.prevailing({.ts_event = 31, .instrument = ibm}).bid.price, 30);
  EXPECT_TRUE(markets.prevailing({.ts_event = 32 + Consolidator::longest_pause, .instrument = ibm})
                  .bid.is_empty());
}

}  // namespace
}  // namespace tapeline
