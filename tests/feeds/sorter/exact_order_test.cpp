// Every plan against std::stable_sort, for each type of record and shape of input.

#include <array>
#include <tuple>

#include "feeds/scratch_directory.hpp"
#include "feeds/sorter/sort_fixture.hpp"

namespace tapeline::feeds::sort_testing {
namespace {

enum class Kind : std::uint8_t { integer_rows, long_key_rows, trades };
enum class Shape : std::uint8_t {
  sorted,
  nearly,
  outliers,
  equal,
  shuffled,
  reversed,
  extremes,
  sawtooth,
  late_steps_back,
};
constexpr std::array kind_names{"IntegerRows", "LongKeyRows", "Trades"};
constexpr std::array shape_names{"Sorted",   "Nearly",   "Outliers", "Equal",        "Shuffled",
                                 "Reversed", "Extremes", "Sawtooth", "LateStepsBack"};

std::int64_t key_at(Shape shape, std::int64_t place, std::mt19937_64& random) {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t greatest = std::numeric_limits<std::int64_t>::max();
  const auto below = [&](std::uint64_t bound) {
    return static_cast<std::int64_t>(random() % bound);
  };
  const auto stepping_back = [&](std::uint64_t most) {
    return (place - (below(30) == 0 ? below(most) : 0)) / 3;
  };
  switch (shape) {
    case Shape::sorted:
      return place / 3 - 100;
    case Shape::nearly:
      return stepping_back(40);
    case Shape::outliers:
      return below(300) == 0 ? greatest - below(3) : stepping_back(20);
    case Shape::equal:
      return least;
    case Shape::shuffled:
      return below(2000) - 1000;
    case Shape::reversed:
      return -place / 2;
    case Shape::extremes:
      return std::array{
          least, least + 1, std::int64_t{-1}, std::int64_t{0}, greatest - 1, greatest}[random() %
                                                                                       6];
    case Shape::sawtooth:
      return place % 1500;
    case Shape::late_steps_back:
      return stepping_back(1 + static_cast<std::uint64_t>(place) / 6);
  }
  return 0;
}

// Keeps the order of the keys, but moves their low bits to long keys. These share a prefix, differ
// in length, and hold zero bytes and bytes above 127.
void move_order_to_long_keys(Samples& samples) {
  for (Sample& sample : samples) {
    const std::int64_t low = sample.key & 1023;
    sample.key >>= 10;
    if (low > 0) {
      sample.long_key = std::string(sample.key % 2 == 0 ? 11 : 70, 'k') +
                        static_cast<char>(low / 4) +
                        std::string(static_cast<std::size_t>(low % 4), '\0');
    }
  }
}

Samples samples_of(Kind kind, Shape shape, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Keys keys = ascending(count);
  for (std::int64_t& key : keys) {
    key = key_at(shape, key, random);
  }
  Samples samples = kind == Kind::trades ? trades_of(keys) : rows_of(keys);
  if (kind == Kind::long_key_rows) {
    move_order_to_long_keys(samples);
  }
  return samples;
}

class ExactOrder : public ::testing::TestWithParam<std::tuple<Kind, Shape>> {
 protected:
  static Kind kind() { return std::get<0>(GetParam()); }
  static Shape shape() { return std::get<1>(GetParam()); }

  Outcome sort_by(SortPlan plan, const Samples& samples, std::size_t memory, std::uint64_t seed) {
    SortSpace space({.memory = memory, .directory = directory_.path()}, workers_);
    const Outcome outcome = kind() == Kind::trades ? sort<Trade>(samples, plan, space, seed)
                                                   : sort<Row>(samples, plan, space, seed);
    const bool stores = outcome.sorts_whole && plan != SortPlan::check_window;
    EXPECT_EQ(space.records_stored(), stores ? samples.size() : 0);
    EXPECT_EQ(space.records_given(), stores ? samples.size() : 0);
    return outcome;
  }

 private:
  testing::ScratchDirectory directory_;
  Workers workers_;
};

TEST_P(ExactOrder, EveryPlanSortsStablyOrThrowsHoweverItIsBatched) {
  for (const std::size_t memory : {64 * kib, 512 * kib}) {
    const std::uint64_t seed = memory / kib;
    SCOPED_TRACE("memory " + std::to_string(memory) + ", seed " + std::to_string(seed));
    const Samples samples = samples_of(kind(), shape(), 5000, seed);
    const Samples expected = stably_sorted(samples);
    EXPECT_TRUE(same(sort_by(SortPlan::whole, samples, memory, seed).given, expected));

    for (const SortPlan plan : {SortPlan::narrow_window, SortPlan::wide_window}) {
      const Outcome outcome = sort_by(plan, samples, memory, 0);
      EXPECT_TRUE(outcome == sort_by(plan, samples, memory, seed));
      if (outcome.disorder_at) {
        EXPECT_GE(shape(), Shape::sawtooth);
        EXPECT_TRUE(same(outcome.given, stably_sorted(outcome.given)));
      } else {
        EXPECT_TRUE(same(outcome.given, expected));
      }
      if (shape() < Shape::sawtooth) {
        EXPECT_EQ(outcome.sorts_whole, shape() >= Shape::shuffled);
      }
    }
  }
}

TEST_P(ExactOrder, ACheckAgreesWithTheNarrowWindow) {
  for (const std::size_t memory : {64 * kib, 512 * kib}) {
    const Samples samples = samples_of(kind(), shape(), 5000, memory);
    Outcome expected = sort_by(SortPlan::narrow_window, samples, memory, 1);
    if (expected.sorts_whole) {
      expected.given.clear();
    }
    EXPECT_TRUE(sort_by(SortPlan::check_window, samples, memory, 2) == expected) << memory;
  }
}

TEST_P(ExactOrder, AnInputThatFitsTheWindowIsSortedByEveryPlan) {
  for (const std::size_t count : {0U, 1U, 2U, 63U, 64U, 65U, 256U}) {
    const Samples samples = samples_of(kind(), shape(), count, count);
    for (const SortPlan plan : {SortPlan::narrow_window, SortPlan::wide_window, SortPlan::whole}) {
      EXPECT_TRUE(same(sort_by(plan, samples, 64 * kib, count).given, stably_sorted(samples)))
          << count;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Sorter, ExactOrder,
    ::testing::Combine(::testing::Values(Kind::integer_rows, Kind::long_key_rows, Kind::trades),
                       ::testing::Values(Shape::sorted, Shape::nearly, Shape::outliers,
                                         Shape::equal, Shape::shuffled, Shape::reversed,
                                         Shape::extremes, Shape::sawtooth, Shape::late_steps_back)),
    [](const auto& test) {
      return std::string(kind_names.at(static_cast<std::size_t>(std::get<0>(test.param)))) +
             shape_names.at(static_cast<std::size_t>(std::get<1>(test.param)));
    });

}  // namespace
}  // namespace tapeline::feeds::sort_testing
