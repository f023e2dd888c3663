#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include <tapeline/core/tables/operations.hpp>

#include "core/letter_tables.hpp"

namespace tapeline::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Tables, MergeSortedInterleavesByTheKey) {
  const Table first = letters("A3 D4 E7");
  const Table second = letters("B1 C2 D5");
  EXPECT_EQ(spelled(merge_sorted("Letter", {&first, &second})), "A3 B1 C2 D4 D5 E7");
  EXPECT_EQ(spelled(merge_sorted("Letter", {&second, &first})), "A3 B1 C2 D5 D4 E7");
}

TEST(Tables, StackSkipsNullsAndFollowsTheFirstColumnOrder) {
  const Table first = letters("B1 A2");
  const Table swapped{{"Number", std::vector<std::int64_t>{9}},
                      {"Letter", std::vector<std::string>{"Z"}}};
  const Table stacked = stack({nullptr, &first, nullptr, &swapped, &first});
  EXPECT_EQ(spelled(stacked), "B1 A2 Z9 B1 A2");
  EXPECT_EQ(stacked.schema(), first.schema());
  EXPECT_THAT(error_of([] { return stack({nullptr, nullptr}); }), HasSubstr("no table to stack"));
}

TEST(Tables, ColumnsThatDoNotMatchAreNamed) {
  const Table first = letters("A1");
  const Table fewer{{"Letter", std::vector<std::string>{"B"}}};
  const Table floats{{"Letter", std::vector<std::string>{"B"}}, {"Number", std::vector{1.0}}};
  EXPECT_THAT(error_of([&] { return stack({&first, &fewer}); }),
              HasSubstr("table 2 has no column 'Number', which table 1 has"));
  EXPECT_THAT(error_of([&] { return stack({&fewer, nullptr, &first}); }),
              HasSubstr("table 1 has no column 'Number', which table 3 has"));
  EXPECT_THAT(error_of([&] { return merge_sorted("Letter", {&first, &floats}); }),
              HasSubstr("'Number' is float64 in table 2 and int64 in table 1"));
  EXPECT_THAT(error_of([&] { return sort("letter", first); }),
              HasSubstr("no column 'letter'. The columns are 'Letter', 'Number'"));
  EXPECT_THAT(error_of([] { return Table{{"a", std::vector{1}}, {"a", std::vector{2}}}; }),
              HasSubstr("two columns are named 'a'"));
  EXPECT_THAT(error_of([] { return Table{{"a", std::vector{1}}, {"b", std::vector{2, 3}}}; }),
              HasSubstr("'b' has 2 values"));
  EXPECT_THAT(error_of([&] { return first.values<double>("Number"); }), HasSubstr("holds int64"));
}

TEST(Tables, MergeSortedNamesTheRowThatIsUnsortedOrNull) {
  const Table good = letters("A1 B2");
  const Table unsorted = letters("A1 C2 B3");
  const Table across_batches = stack({&good, &good});
  EXPECT_THAT(error_of([&] { return merge_sorted("Letter", {&good, &unsorted}); }),
              HasSubstr("table 2, row 2 (from 0): its 'Letter' is below"));
  EXPECT_THAT(error_of([&] { return merge_sorted("Number", {&across_batches, &good}); }),
              HasSubstr("table 1, row 2 "));
  EXPECT_THAT(error_of([&] { return merge_sorted("Letter", {&good, nullptr}); }),
              HasSubstr("table 2 is null"));
  const Table holed{{"key", std::vector<std::optional<int>>{-2, std::nullopt, 3}}};
  EXPECT_THAT(error_of([&] { return merge_sorted("key", {&holed}); }),
              AllOf(HasSubstr("row 1 "), HasSubstr("is null")));
}

TEST(Tables, SortPutsNansAndThenNullsLastAndKeepsTies) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Table table{
      {"key", std::vector<std::optional<double>>{std::nullopt, nan, 0.0, -0.0, -1.5, HUGE_VAL}},
      {"row", std::vector{0, 1, 2, 3, 4, 5}}};
  EXPECT_THAT(sort("key", table).values<int>("row"), testing::ElementsAre(4, 2, 3, 5, 1, 0));
  EXPECT_THAT(sort({{.name = "key", .descending = true}}, table).values<int>("row"),
              testing::ElementsAre(1, 5, 2, 3, 4, 0));
  EXPECT_EQ(spelled(sort({{"Letter"}, {"Number", true}}, letters("B1 A1 B2 A3"))), "A3 A1 B2 B1");
}

/// Returns how many batches the merge made.
template <class Key>
std::size_t expect_a_stable_sort(std::size_t inputs, std::size_t most_rows, const auto& make_key) {
  std::mt19937_64 random(inputs);
  std::deque<Table> tables;
  std::vector<const Table*> pointers;
  std::vector<Key> all_keys;
  for (std::size_t input = 0; input < inputs; ++input) {
    std::vector<Key> keys(random() % 4 == 0 && inputs > 4 ? 0 : most_rows - random() % 3);
    std::ranges::generate(keys, [&] { return make_key(random); });
    std::ranges::sort(keys);
    std::vector<std::size_t> rows(keys.size());
    std::iota(rows.begin(), rows.end(), all_keys.size());
    all_keys.insert(all_keys.end(), keys.begin(), keys.end());
    pointers.push_back(&tables.emplace_back(Table{{"key", keys}, {"row", rows}}));
  }
  std::vector<std::optional<std::size_t>> expected(all_keys.size());
  std::iota(expected.begin(), expected.end(), std::size_t{0});
  std::ranges::stable_sort(expected, {}, [&](auto row) -> const Key& { return all_keys[*row]; });

  const Table merged = merge_sorted("key", pointers);
  EXPECT_TRUE(merged.values<std::size_t>("row") == expected) << inputs << " inputs";
  const Table sorted = sort("key", stack(pointers));
  EXPECT_TRUE(sorted.values<std::size_t>("row") == expected) << inputs << " inputs";
  EXPECT_TRUE(merged.values<Key>("key") == sorted.values<Key>("key"));
  return merged.batches().size();
}

TEST(Tables, RandomMergesEqualAStableSortOfTheStack) {
  for (const std::size_t inputs : {1U, 2U, 3U, 8U, 17U, 300U, 5000U}) {
    const std::size_t rows = 2 + 3000 / inputs;
    expect_a_stable_sort<std::int8_t>(
        inputs, rows, [](auto& random) { return static_cast<std::int8_t>(random()); });
    expect_a_stable_sort<std::uint64_t>(inputs, rows, [](auto& random) { return random(); });
    expect_a_stable_sort<std::string>(inputs, rows, [](auto& random) {
      return std::string(random() % 20, '\xe9') + std::string(random() % 3, '\0');
    });
  }
}

TEST(Tables, AMergeIsCutIntoPartsEvenInsideATie) {
  const auto one_of = [](std::uint64_t keys) {
    return [keys](auto& random) { return static_cast<std::int64_t>(random() % keys); };
  };
  EXPECT_GT(expect_a_stable_sort<std::int64_t>(4, 10'000, one_of(1)), 1U);
  EXPECT_GT(expect_a_stable_sort<std::int64_t>(40, 2'000, one_of(50)), 1U);
}

}  // namespace
}  // namespace tapeline::test
