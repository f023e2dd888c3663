#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/names.hpp>

namespace tapeline {
namespace {

TEST(NameTable, AnInstrumentIsItsVenueSymbolAndInput) {
  NameTable names;
  EXPECT_EQ(names.add_instrument("XNYS", "IBM", 0), 0U);
  EXPECT_EQ(names.add_instrument("XPSX", "IBM", 0), 1U);
  EXPECT_EQ(names.add_instrument("XNYS", "IBM", 7), 2U);
  EXPECT_EQ(names.add_instrument("XNY", "SIBM", 0), 3U);
  EXPECT_EQ(names.add_instrument("", "", 0), 4U);
  EXPECT_EQ(names.add_instrument("XNYS", "IBM", 7), 2U);
  EXPECT_EQ(names.instrument(2).venue, "XNYS");
  EXPECT_EQ(names.instrument(2).symbol, "IBM");
  EXPECT_EQ(names.instrument(2).input, 7U);
}

TEST(NameTable, TheSymbolHashIsXxh3LessItsTopBit) {
  NameTable names;
  const auto hash_of = [&](std::string_view venue, std::string_view symbol, std::uint32_t input) {
    return names.instrument(*names.add_instrument(venue, symbol, input)).symbol_hash;
  };
  // `printf SYMBOL | xxhsum -H3` prints the same, but for the top bit.
  EXPECT_EQ(hash_of("XNYS", "IBM", 0), 0x70ca20a20f298389);
  EXPECT_EQ(hash_of("XPSX", "IBM", 3), 0x70ca20a20f298389);
  EXPECT_EQ(hash_of("XNAS", "AAPL", 0), 0x5fb0aa5c25cce8c5);
  EXPECT_EQ(hash_of("XNAS", "MSFT", 0), 0x15036c0284b0988d);
  EXPECT_EQ(hash_of("XNYS", "", 0), 0x2d06800538d394c2);
}

TEST(NameTable, KeepsItsOwnCopiesAndNeverMovesThem) {
  NameTable names;
  std::string symbol = "first";
  const Instrument& first = names.instrument(*names.add_instrument("V", symbol, 0));
  const char* const letters = first.symbol.data();
  for (std::uint32_t number = 1; number < 5000; ++number) {
    symbol = std::to_string(number);
    ASSERT_EQ(names.add_instrument("V", symbol, 0), number);
  }
  EXPECT_EQ(&names.instrument(0), &first);
  EXPECT_EQ(static_cast<const void*>(first.symbol.data()), letters);
  EXPECT_EQ(first.symbol, "first");
  for (std::uint32_t number = 1; number < 5000; ++number) {
    ASSERT_EQ(names.instrument(number).symbol, std::to_string(number));
  }
}

TEST(NameTable, NoConditionsAreNumberZero) {
  NameTable names;
  EXPECT_EQ(names.conditions(0), "");
  EXPECT_EQ(names.add_conditions("@F"), 1);
  EXPECT_EQ(names.add_conditions(""), 0);
}

TEST(NameTable, WhenFullItRefusesOnlyNewConditions) {
  NameTable names;
  for (std::size_t number = 1; number < NameTable::max_conditions; ++number) {
    ASSERT_EQ(names.add_conditions(std::to_string(number)), number);
  }
  EXPECT_EQ(names.add_conditions("one more"), std::nullopt);
  EXPECT_EQ(names.add_conditions("12"), 12);
  EXPECT_EQ(names.conditions(65'535), "65535");
}

TEST(NameTable, ThreadsAgreeOnNumbersAndReadWhileOthersAdd) {
  NameTable names;
  std::vector<std::vector<std::uint32_t>> numbers(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(numbers.size());
    for (std::vector<std::uint32_t>& seen : numbers) {
      threads.emplace_back([&names, &seen] {
        for (int index = 0; index < 3000; ++index) {
          const std::string text = std::to_string(index);
          seen.push_back(*names.add_instrument("V", text, 0));
          ASSERT_EQ(names.instrument(seen.back()).symbol, text);
          ASSERT_EQ(names.conditions(*names.add_conditions(text)), text);
        }
      });
    }
  }
  for (const std::vector<std::uint32_t>& seen : numbers) {
    EXPECT_EQ(seen, numbers.front());
  }
  EXPECT_GT(names.add_instrument("V", "new", 0), std::ranges::max(numbers.front()));
}

}  // namespace
}  // namespace tapeline
