#pragma once

// Made-up inputs for a sorter, and a consumer that takes from it at random.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::feeds::sort_testing {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

/// A record of either type, as plain values. A trade keeps only `key` and `line`.
struct Sample {
  std::int64_t key = 0;
  std::uint64_t line = 0;
  std::string long_key{};
  std::string text{};

  friend bool operator==(const Sample&, const Sample&) = default;
};
using Samples = std::vector<Sample>;
using Keys = std::vector<std::int64_t>;

inline Keys ascending(std::size_t count) {
  Keys keys(count);
  for (std::size_t index = 0; index < count; ++index) {
    keys[index] = static_cast<std::int64_t>(index);
  }
  return keys;
}

/// With ties, so that a loss of stability shows.
inline Keys shuffled(std::size_t count, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  Keys keys(count);
  for (std::int64_t& key : keys) {
    key = static_cast<std::int64_t>(random() % (count / 2 + 1));
  }
  return keys;
}

inline Samples trades_of(const Keys& keys) {
  Samples samples;
  for (const std::int64_t key : keys) {
    samples.push_back({key, samples.size() + 1});
  }
  return samples;
}

inline Samples rows_of(const Keys& keys, std::size_t padding = 20) {
  Samples samples = trades_of(keys);
  for (Sample& sample : samples) {
    if (sample.line % 97 != 0) {
      sample.text = std::to_string(sample.line) + std::string(padding, '.');
    }
  }
  return samples;
}

inline Samples stably_sorted(Samples samples) {
  std::ranges::stable_sort(samples, [](const Sample& a, const Sample& b) {
    return a.key != b.key ? a.key < b.key : a.long_key < b.long_key;
  });
  return samples;
}

/// Gives samples in batches of random size, with waits between. Seed 0 gives all that is asked.
template <class T>
class SampleReader final : public RecordReader<T> {
 public:
  static constexpr std::size_t block_size = 4 * kib;

  SampleReader(const Samples& samples, std::uint64_t seed)
      : samples_(&samples), random_(seed), erratic_(seed != 0) {}

  Read read(std::span<T> records) override {
    EXPECT_FALSE(ended_);
    EXPECT_FALSE(records.empty());
    EXPECT_LE(records.size(), Sorter<T>::most_read);
    if (erratic_ && random_() % 5 == 0) {
      ++waits_;
      return {0, Flow::wait};
    }
    if (given_ >= fail_after_) {
      throw FeedError("the input broke");
    }
    const std::size_t most = erratic_ ? 1 + random_() % records.size() : records.size();
    const std::size_t count = std::min(most, samples_->size() - given_);
    for (T& record : records.first(count)) {
      make((*samples_)[given_++], record);
    }
    ended_ = count == 0;
    return {count, ended_ ? Flow::end : Flow::data};
  }

  void fail_after(std::size_t count) { fail_after_ = count; }
  [[nodiscard]] std::size_t given() const { return given_; }
  [[nodiscard]] std::size_t waits() const { return waits_; }
  [[nodiscard]] std::size_t blocks_made() const { return pool_.size(); }

  /// True if each block that it ever made can be leased again.
  [[nodiscard]] bool has_all_shares_back() {
    lease_ = {};
    const std::size_t made = pool_.size();
    std::vector<BlockLease> leases;
    while (leases.size() < made) {
      leases.emplace_back(pool_, 1);
    }
    return pool_.size() == made;
  }

 private:
  static void make(const Sample& sample, Trade& trade) {
    trade = {.ts_event = ~sample.key, .ts_recv = sample.key, .seq = sample.line};
  }
  void make(const Sample& sample, Row& row) {
    const std::string bytes = sample.text + sample.long_key;
    if (lease_.capacity() - used_ <= bytes.size()) {
      lease_ = BlockLease(pool_, bytes.size());
      used_ = 0;
    }
    char* const place = lease_.data() + used_;
    used_ += bytes.copy(place, bytes.size());
    row = {sample.key,
           place,
           static_cast<std::uint32_t>(sample.text.size()),
           static_cast<std::uint32_t>(sample.long_key.size()),
           lease_.lend(),
           sample.line,
           static_cast<std::uint32_t>(sample.line % 5),
           static_cast<std::uint32_t>(sample.line % 7)};
  }

  const Samples* samples_;
  std::mt19937_64 random_;
  bool erratic_;
  bool ended_ = false;
  std::size_t given_ = 0;
  std::size_t waits_ = 0;
  std::size_t fail_after_ = std::numeric_limits<std::size_t>::max();
  BlockPool pool_{block_size};
  BlockLease lease_;
  std::size_t used_ = 0;
};

inline Sample consume(const Trade& trade) {
  EXPECT_TRUE(trade.ts_event == ~trade.ts_recv);
  return {trade.ts_recv, trade.seq};
}

inline Sample consume(const Row& row) {
  EXPECT_TRUE(row.input == row.line % 5 && row.group == row.line % 7);
  Sample sample{row.key, row.line, std::string(row.long_key()), std::string(row.text())};
  row.block->release();
  return sample;
}

template <class T>
std::unique_ptr<Sorter<T>> sorter_of(SampleReader<T>& reader, SortPlan plan, SortSpace& space) {
  if constexpr (std::is_same_v<T, Trade>) {
    return make_sorter(reader, &Trade::ts_recv, plan, space);
  } else {
    return make_sorter(reader, plan, space);
  }
}

struct Outcome {
  Samples given;
  std::optional<std::uint64_t> disorder_at;
  bool sorts_whole = false;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

template <class T>
Outcome drain(Sorter<T>& sorter, const SampleReader<T>& reader, std::uint64_t seed = 0) {
  std::mt19937_64 random(seed);
  Outcome outcome;
  std::size_t waits = reader.waits();
  try {
    for (Flow flow = Flow::data; flow != Flow::end;) {
      const std::size_t most = 1 + random() % 700;
      const auto batch = sorter.take(most);
      flow = batch.flow;
      waits += flow == Flow::wait ? 1 : 0;
      EXPECT_EQ(batch.records.empty(), flow != Flow::data);
      EXPECT_LE(batch.records.size(), most);
      for (const T& record : batch.records) {
        outcome.given.push_back(consume(record));
      }
    }
    EXPECT_EQ(sorter.take(1).flow, Flow::end);
  } catch (const Disorder& disorder) {
    outcome.disorder_at = disorder.number();
    EXPECT_LT(reader.given() - disorder.number(), Sorter<T>::most_read);
    EXPECT_EQ(disorder.line(), (std::is_same_v<T, Row> ? disorder.number() : 0));
  }
  EXPECT_EQ(waits, reader.waits());
  outcome.sorts_whole = sorter.sorts_whole();
  return outcome;
}

/// Sorts to the end or to Disorder, and checks that no share is kept.
template <class T = Row>
Outcome sort(const Samples& samples, SortPlan plan, SortSpace& space, std::uint64_t seed = 0) {
  SampleReader<T> reader(samples, seed);
  const auto sorter = sorter_of(reader, plan, space);
  Outcome outcome = drain(*sorter, reader, seed);
  EXPECT_TRUE(reader.has_all_shares_back());
  return outcome;
}

inline ::testing::AssertionResult same(const Samples& given, const Samples& expected) {
  const auto [here, there] = std::ranges::mismatch(given, expected);
  if (here == given.end() && there == expected.end()) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << given.size() << " records differ from the " << expected.size() << " expected at index "
         << here - given.begin();
}

}  // namespace tapeline::feeds::sort_testing
