#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "core/ticks.hpp"

namespace tapeline::test {
namespace {

template <class Key>
struct Keyed {
  Key key;
};

// Deals ascending keys to two ports in turn, and expects them back.
template <class Key>
void expect_order_kept(const std::vector<Key>& keys) {
  Merger<Keyed<Key>, &Keyed<Key>::key> merger({.ports = 2});
  for (std::size_t index = 0; index < keys.size(); ++index) {
    ASSERT_TRUE(merger.port((index + 1) % 2).try_push({keys[index]}));
  }
  std::vector<Key> out;
  const auto keep = [&](const Keyed<Key>& record, Origin from) {
    EXPECT_FALSE(from.late);
    out.push_back(record.key);
  };
  merger.poll({}, keep);
  EXPECT_EQ(out.size(), keys.size() - 1);
  ASSERT_TRUE(merger.port(0).advance(keys.back()));
  ASSERT_TRUE(merger.port(1).advance(keys.back()));
  merger.poll({}, keep);
  EXPECT_TRUE(out == keys);
}

TEST(MergerKeys, UnsignedKeysUseTheirWholeRange) {
  expect_order_kept<std::uint64_t>({0, 1, 1ULL << 63U, ~0ULL});
  expect_order_kept<std::uint32_t>({0, 1, 1U << 31U, ~0U});
}

TEST(MergerKeys, FloatingPointKeysSortByValue) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  expect_order_kept<double>({-infinity, -2.5, -1e-300, 0.0, 0.25, infinity});
}

TEST(MergerKeys, ChronoKeysWork) {
  expect_order_kept<std::chrono::microseconds>({-3us, 0us, 1us, 2s});
  using Time = std::chrono::sys_time<std::chrono::nanoseconds>;
  expect_order_kept<Time>({Time(-1ns), Time(1ns), Time(2ns), Time(1h)});
}

TEST(MergerKeys, MaxAheadComparesAcrossUnits) {
  constexpr auto in_seconds = [](const Tick& tick) { return std::chrono::seconds(tick.time); };
  Merger<Tick, in_seconds, &Tick::received> merger({.ports = 1, .max_ahead = 2s});
  ASSERT_TRUE(merger.port(0).advance(std::chrono::seconds::max(), 0s));
  push(merger, 0, {{2}, {3}, {9'000'000'000'000'000'000}});
  EXPECT_EQ(poll(merger), "2 3(bad_time) 9000000000000000000(bad_time)");
}

TEST(MergerKeys, MaxAheadIgnoresAFutureMarkOfAnUnsignedDuration) {
  using Unsigned = std::chrono::duration<std::uint64_t, std::nano>;
  constexpr auto key = [](const Tick& tick) { return Unsigned(tick.time); };
  Merger<Tick, key, &Tick::received> merger({.ports = 1, .max_ahead = 1s});
  ASSERT_TRUE(merger.port(0).advance(Unsigned(9'000'000'000'000'000'000U), 10ns));
  ASSERT_TRUE(merger.port(0).advance(Unsigned::max(), 10ns));
  push(merger, 0, {{11}});
  ASSERT_TRUE(merger.port(0).advance(Unsigned(20), 10ns));
  push(merger, 0, {{12}});
  EXPECT_EQ(poll(merger), "11 12(late)");
}

struct alignas(128) Frozen {
  const std::int64_t time;
};

TEST(MergerKeys, ARecordMayBeConstantAndWidelyAligned) {
  Merger<Frozen, &Frozen::time> merger({.ports = 1, .reorder = 5, .buffer = 4});
  ASSERT_TRUE(merger.port(0).try_push(Frozen{2}) && merger.port(0).try_push(Frozen{1}));
  close_all(merger);
  std::vector<std::int64_t> times;
  merger.poll({}, [&](const Frozen& record) { times.push_back(record.time); });
  EXPECT_THAT(times, testing::ElementsAre(1, 2));
}

// The key lies inside the record, so a watermark that pointed at it would be overwritten.
struct Word {
  std::array<char, 24> letters{};
  std::size_t length = 0;
  std::size_t serial = 0;

  [[nodiscard]] std::string_view text() const { return {letters.data(), length}; }
  [[nodiscard]] bool is_even() const { return serial % 2 == 0; }
  friend bool operator==(const Word&, const Word&) = default;
};

std::vector<std::vector<Word>> sorted_words(std::size_t ports) {
  std::mt19937 random(7);
  std::vector<std::vector<Word>> words(ports);
  std::size_t serial = 0;
  for (auto& port : words) {
    port.resize(300);
    for (Word& word : port) {
      word.length = random() % 3 == 0 ? random() % 3 : random() % 24;
      std::generate_n(word.letters.begin(), word.length, [&] { return "a\xff"[random() % 2]; });
      word.serial = serial++;
    }
    std::ranges::stable_sort(port, {}, &Word::text);
  }
  return words;
}

std::vector<Word> merge_through_small_rings(auto& merger, std::vector<std::vector<Word>> words) {
  std::vector<Word> out;
  while (!merger.done()) {
    for (std::size_t port = 0; port < words.size(); ++port) {
      auto& rest = words[port];
      rest.erase(rest.begin(), rest.begin() + std::ptrdiff_t(merger.port(port).try_push(rest)));
      if (rest.empty()) {
        merger.port(port).close();
      }
    }
    merger.poll({}, [&](const Word& word) { out.push_back(word); });
  }
  EXPECT_EQ(merger.stats().late, 0U);
  return out;
}

TEST(MergerKeys, TextKeysGiveTheStableSort) {
  const auto words = sorted_words(3);
  std::vector<Word> expected;
  for (const auto& port : words) {
    expected.insert(expected.end(), port.begin(), port.end());
  }
  std::ranges::stable_sort(expected, {}, &Word::text);

  Merger<Word, &Word::text> merger({.ports = 3, .capacity = 2});
  EXPECT_TRUE(merge_through_small_rings(merger, words) == expected);

  GroupedMerger<Word, &Word::text, &Word::is_even> grouped({.ports = 3, .capacity = 2});
  auto by_group = merge_through_small_rings(grouped, words);
  std::ranges::stable_partition(by_group, &Word::is_even);
  std::ranges::stable_partition(expected, &Word::is_even);
  EXPECT_TRUE(by_group == expected);
}

TEST(MergerKeys, AWindowNeedsKeysThatCanBeSubtracted) {
  using TextMerger = Merger<Word, &Word::text>;
  EXPECT_THAT([] { const TextMerger merger({.reorder = 5}); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("integer")));
}

}  // namespace
}  // namespace tapeline::test
