#include <map>
#include <random>
#include <stdexcept>

#include <gmock/gmock.h>

#include <tapeline/core/tables/partitioned_table.hpp>
#include <tapeline/core/tables/ticking_table.hpp>

#include "core/letter_tables.hpp"

namespace tapeline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Rows = std::map<RowKey, std::string>;

std::shared_ptr<TickingTable> ticking(const std::string& rows) {
  return std::make_shared<TickingTable>(letters(rows));
}

Rows by_key(const KeyedRows& rows) {
  const std::vector<RowKey> keys = rows.keys();
  EXPECT_TRUE(std::ranges::is_sorted(keys));
  Rows all;
  for (const std::string& word : words_of(rows.values)) {
    all.emplace(keys.at(all.size()), word);
  }
  EXPECT_EQ(all.size(), keys.size());
  return all;
}

/// A copy of a table that is kept from its updates alone.
class Mirror {
 public:
  explicit Mirror(TickingView& view)
      : rows(by_key(view.snapshot())),
        subscription_(view.listen([this](const TableUpdate& update) { apply(update); })) {}

  Rows rows;

 private:
  void apply(const TableUpdate& update) {
    for (const auto& row : by_key(update.added)) {
      EXPECT_TRUE(rows.insert(row).second);
    }
    for (const auto& [key, word] : by_key(update.changed)) {
      rows.at(key) = word;
    }
    for (const auto& [key, word] : by_key(update.removed)) {
      EXPECT_EQ(rows.at(key), word);
      rows.erase(key);
    }
  }

  TickingView::Subscription subscription_;
};

TEST(TickingTables, ARowAddedToTheFirstComesBeforeTheSecondsAndNoKeyMoves) {
  const auto first = ticking("A1 B2");
  const auto stacked = stack({first, ticking("C3"), nullptr, ticking("D4 E5")});
  Rows expected = by_key(stacked->snapshot());
  std::vector<TableUpdate> updates;
  const auto subscription = stacked->listen([&](const auto& update) { updates.push_back(update); });

  EXPECT_EQ(first->add(letters("Z9")), 2U);

  EXPECT_EQ(spelled(stacked->snapshot().values), "A1 B2 Z9 C3 D4 E5");
  expected[{0, 2}] = "Z9";
  EXPECT_EQ(by_key(stacked->snapshot()), expected);
  ASSERT_EQ(updates.size(), 1U);
  EXPECT_THAT(updates[0].added.keys(), ElementsAre(RowKey{0, 2}));
  EXPECT_EQ(updates[0].changed.values.rows() + updates[0].removed.values.rows(), 0U);
}

TEST(TickingTables, ABadCallChangesNothing) {
  const auto table = ticking("A1 B2 C3");
  table->remove({1});
  const Table other{{"Letter", std::vector<std::string>{"X"}}};
  EXPECT_THAT(error_of([&] { table->remove({0, 1}); }), HasSubstr("no row 1: it was removed"));
  EXPECT_THAT(error_of([&] { table->remove({0, 3}); }), HasSubstr("has not been added"));
  EXPECT_THAT(error_of([&] { table->remove({2, 2}); }), HasSubstr("named twice"));
  EXPECT_THAT(error_of([&] { table->change({0}, letters("X1 Y2")); }), HasSubstr("one new row"));
  EXPECT_THAT(error_of([&] { table->change({0}, other); }), HasSubstr("no column 'Number'"));
  EXPECT_THAT(error_of([&] { table->add(other); }), HasSubstr("no column 'Number'"));
  EXPECT_EQ(by_key(table->snapshot()), (Rows{{{0}, "A1"}, {{2}, "C3"}}));
  EXPECT_EQ(table->rows(), 2U);
}

TEST(TickingTables, APartitionedTableStacksConstituentsAsTheyAreAdded) {
  const auto first = ticking("A1");
  const auto partitioned = std::make_shared<PartitionedTable>(first->schema());
  const auto outer = stack({partitioned, ticking("Z9")});
  const Mirror mirror(*outer);
  partitioned->add(first);
  partitioned->add(
      Table{{"Number", std::vector<std::int64_t>{3}}, {"Letter", std::vector<std::string>{"C"}}});
  first->add(letters("B2"));
  EXPECT_EQ(spelled(outer->snapshot().values), "A1 B2 C3 Z9");
  EXPECT_EQ(mirror.rows, by_key(outer->snapshot()));
  EXPECT_THAT(error_of([&] { partitioned->add(outer); }), HasSubstr("cannot hold itself"));
  EXPECT_THAT(error_of([&] { partitioned->add(Table{{"x", std::vector{1}}}); }),
              HasSubstr("the constituent has no column 'Letter'"));
  EXPECT_EQ(partitioned->constituents().size(), 2U);
}

TEST(TickingTables, ListenersMayChangeTablesListenAndThrow) {
  const auto table = ticking("A1");
  std::shared_ptr<TickingView> stacked;
  std::optional<Mirror> late;
  const auto meddler = table->listen([&](const TableUpdate& update) {
    if (update.added.values.rows() > 0) {
      table->remove({update.added.keys().front().back()});
      late.emplace(*stacked);  // The stack has heard of neither change yet.
      throw std::runtime_error("meddled");
    }
  });
  stacked = stack({table, table});
  const Mirror early(*stacked);
  EXPECT_THROW(table->add(letters("B2 C3")), std::runtime_error);
  EXPECT_EQ(spelled(stacked->snapshot().values), "A1 C3 A1 C3");
  EXPECT_EQ(early.rows, by_key(stacked->snapshot()));
  EXPECT_EQ(late.value().rows, early.rows);
}

TEST(TickingTables, AListenerMayDropItsStack) {
  const auto table = ticking("A1");
  auto stacked = stack({table, table});
  int calls = 0;
  const auto subscription = stacked->listen([&](const TableUpdate& /*update*/) {
    ++calls;
    stacked.reset();
  });
  table->add(letters("B2"));
  EXPECT_EQ(calls, 1);
}

TEST(TickingTables, RandomChangesMatchAPlainMap) {
  std::mt19937 random(8);
  const std::vector sources{ticking(""), ticking(""), ticking("")};
  const auto stacked = stack({sources[0], sources[1], sources[2]});
  const Mirror mirror(*stacked);
  Rows model;
  std::vector<std::uint64_t> added(sources.size());
  for (int step = 0; step < 400; ++step) {
    const std::uint64_t source = random() % sources.size();
    const auto action = random() % 4;
    std::vector<std::uint64_t> numbers;
    std::string words;
    const std::size_t count = step == 20 ? 9000 : random() % 6;  // More than a segment, once.
    for (std::size_t row = 0; row < count; ++row) {
      const bool adds = action < 2 || step == 20;
      const RowKey key{source, adds ? added[source]++ : random() % (added[source] + 1)};
      if (adds || (model.contains(key) && std::ranges::count(numbers, key[1]) == 0)) {
        numbers.push_back(key[1]);
        words += (model[key] = "R" + std::to_string(random())) + " ";
      }
    }
    if (action < 2 || step == 20) {
      sources[source]->add(letters(words));
    } else if (action == 2) {
      sources[source]->change(numbers, letters(words));
    } else {
      sources[source]->remove(numbers);
      std::ranges::for_each(numbers, [&](auto number) { model.erase({source, number}); });
    }
    ASSERT_EQ(stacked->rows(), model.size()) << "step " << step;
  }
  EXPECT_TRUE(by_key(stacked->snapshot()) == model);
  EXPECT_TRUE(mirror.rows == model);
  EXPECT_LT(stacked->snapshot().values.batches().size(), 30U);
}

}  // namespace
}  // namespace tapeline::test
