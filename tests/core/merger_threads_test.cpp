#include <algorithm>
#include <random>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/core/grouped_merger.hpp>
#include <tapeline/core/merger.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline {
namespace {

using Feeds = std::vector<std::vector<Trade>>;

Feeds feeds_full_of_ties(std::size_t ports) {
  std::mt19937_64 random(ports);
  Feeds feeds(ports, std::vector<Trade>(20'000));
  for (auto& feed : feeds) {
    std::int64_t time = 0;
    for (Trade& trade : feed) {
      time += std::int64_t(random() % 3);
      trade = {.ts_event = time, .trade_id = random(), .instrument = std::uint32_t(random() % 20)};
    }
  }
  return feeds;
}

template <class AnyMerger>
std::vector<Trade> merge_on_threads(const Feeds& feeds, std::size_t capacity, std::size_t burst) {
  AnyMerger merger({.ports = feeds.size(), .capacity = capacity, .groups = 20});
  std::vector<std::jthread> producers;
  producers.reserve(feeds.size());
  for (std::size_t index = 0; index < feeds.size(); ++index) {
    merger.port(index).declare_backlog();
    producers.emplace_back(
        [port = merger.port(index), rest = std::span(feeds[index]), burst]() mutable {
          while (!rest.empty()) {
            const std::size_t taken = port.try_push(rest.first(std::min(burst, rest.size())));
            if (taken == 0) {
              std::this_thread::yield();
            }
            rest = rest.subspan(taken);
            static_cast<void>(rest.empty() || port.advance(rest.front().ts_event));
          }
          port.close();
        });
  }
  std::vector<Trade> tape;
  while (!merger.done()) {
    if (merger.poll({}, [&](const Trade& trade) { tape.push_back(trade); }, 4 * burst) == 0) {
      std::this_thread::yield();
    }
  }
  return tape;
}

std::vector<Trade> stable_sort_of(const Feeds& feeds) {
  std::vector<Trade> all;
  for (const auto& feed : feeds) {
    all.insert(all.end(), feed.begin(), feed.end());
  }
  std::ranges::stable_sort(all, {}, &Trade::ts_event);
  return all;
}

TEST(MergerThreads, TheTapeIsTheStableSortAtEveryBatchSizeAndThreadCount) {
  for (const std::size_t ports : {1U, 2U, 5U}) {
    const Feeds feeds = feeds_full_of_ties(ports);
    const std::vector<Trade> expected = stable_sort_of(feeds);
    for (const std::size_t burst : {1U, 7U, 500U}) {
      EXPECT_TRUE((merge_on_threads<Merger<Trade, &Trade::ts_event>>(feeds, 300, burst)) ==
                  expected)
          << ports << " ports, bursts of " << burst;
    }
  }
}

TEST(MergerThreads, EachGroupIsInStableOrder) {
  const Feeds feeds = feeds_full_of_ties(3);
  std::vector<Trade> expected = stable_sort_of(feeds);
  std::vector<Trade> tape =
      merge_on_threads<GroupedMerger<Trade, &Trade::ts_event, &Trade::instrument>>(feeds, 300, 50);
  std::ranges::stable_sort(expected, {}, &Trade::instrument);
  std::ranges::stable_sort(tape, {}, &Trade::instrument);
  EXPECT_TRUE(tape == expected);
}

}  // namespace
}  // namespace tapeline
