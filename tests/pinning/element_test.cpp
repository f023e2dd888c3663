#include <array>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

auto reporting(Step step) {
  return polling([step](nanoseconds /*now*/, Output<Event>& /*output*/) { return step; });
}

TEST(Element, CarriesARecordFromEndToEndInOneStep) {
  Graph graph;
  const std::vector inputs{graph.source("a", playing({{1}, {3}})),
                           graph.source("b", playing({{2}, {4}}))};
  const auto merged = graph.merge<&Event::key>("merge", {}, inputs);
  auto channels = round_robin(graph, "split", merged, 2);
  channels[0] = graph.add("op", passing(), channels[0]);
  Events seen;
  graph.sink("out", collecting(seen), graph.rejoin("rejoin", channels));
  EXPECT_TRUE(all_in_one(graph).elements()[0].step({}).done);
  EXPECT_EQ(seen, ascending(4, 1));
}

TEST(Element, OrdersEachGroupOfAGroupedMerge) {
  Graph graph;
  const std::vector inputs{graph.source("a", playing({{9, 0}, {2, 1}})),
                           graph.source("b", playing({{1, 1}, {8, 0}}))};
  Events seen;
  graph.sink("out", collecting(seen),
             graph.grouped_merge<&Event::key, &Event::tag>("merge", {.groups = 2}, inputs));
  auto assembly = all_in_one(graph);
  settle(assembly);
  std::array<std::vector<std::int64_t>, 2> keys_by_group;
  for (const Event& event : seen) {
    keys_by_group.at(static_cast<std::size_t>(event.tag)).push_back(event.key);
  }
  EXPECT_THAT(keys_by_group, ElementsAre(ElementsAre(8, 9), ElementsAre(1, 2)));
}

TEST(Element, ReportsTheEarliestDeadlineAndEveryDescriptor) {
  Graph graph;
  graph.sink("out", discarding(),
             {graph.source("a", reporting({.deadline = 9ms, .descriptor = 40})),
              graph.source("b", reporting({.deadline = 7ms, .descriptor = 41}))});
  auto assembly = all_in_one(graph);
  const Step step = assembly.elements()[0].step({});
  EXPECT_EQ(step.work, 0U);
  EXPECT_EQ(step.deadline, 7ms);
  EXPECT_THAT(assembly.elements()[0].descriptors(), ElementsAre(40, 41));
}

TEST(Element, DoesNotWatchTheDescriptorOfASourceThatIsFull) {
  Graph graph;
  const auto in = graph.source("in", polling([](nanoseconds /*now*/, Output<Event>& output) {
                                 if (output.room() > 0) {
                                   output.emit(Event{});
                                 }
                                 return Step{.descriptor = 40};
                               }));
  graph.sink("out", discarding(), in, {.capacity = 2});
  auto assembly = one_per_node(graph);
  detail::Element& source = assembly.elements()[0];
  source.step({});
  EXPECT_THAT(source.descriptors(), ElementsAre(40));
  source.step({});
  EXPECT_THAT(source.descriptors(), testing::IsEmpty());
}

TEST(Element, PollsFewOfManyFullSourcesInABusyStep) {
  constexpr std::int64_t sources = 400;
  constexpr std::int64_t each = 256;
  std::size_t polls = 0;
  Graph graph;
  std::vector<Stream<Event>> inputs;
  inputs.reserve(sources);
  for (std::int64_t index = 0; index < sources; ++index) {
    inputs.push_back(graph.source(numbered("in", inputs.size()),
                                  polling([&polls, emit = play(ascending(each, index, sources))](
                                              nanoseconds now, Output<Event>& output) {
                                    ++polls;
                                    return emit(now, output);
                                  })));
  }
  Events seen;
  graph.sink("out", collecting(seen), graph.merge<&Event::key>("merge", {.capacity = 64}, inputs),
             {.capacity = 64});
  auto assembly = all_in_one(graph);
  std::size_t steps = 0;
  for (; !assembly.done(); ++steps) {
    ASSERT_GT(assembly.elements()[0].step({}).work, 0U);
  }
  EXPECT_EQ(seen, ascending(sources * each));
  EXPECT_LT(polls / steps, 20U);
}

TEST(Element, FindsTheOneFullSourceThatCanMoveBeforeItReportsNoWork) {
  Graph graph;
  std::vector<Stream<Event>> inputs;
  inputs.reserve(100);
  for (std::int64_t index = 0; index < 100; ++index) {
    inputs.push_back(graph.source(numbered("in", inputs.size()), playing(ascending(9, index * 9))));
  }
  Events seen;
  graph.sink("out", collecting(seen), graph.merge<&Event::key>("merge", {.capacity = 1}, inputs));
  auto assembly = all_in_one(graph);
  while (!assembly.done()) {
    ASSERT_GT(assembly.elements()[0].step({}).work, 0U);
  }
  EXPECT_EQ(seen, ascending(900));
}

TEST(Element, ServesEveryInputOfAnOperatorAndDropsTheirMarks) {
  Graph graph;
  Events early = ascending(20);
  early.insert(early.begin() + 5, {.key = 5, .is_mark = true});
  const auto both = graph.add(
      "both", passing(),
      {graph.source("a", playing(early)), graph.source("b", playing(ascending(20, 100)))});
  Events seen;
  graph.sink("out", transcribing(seen), both, {.capacity = 1});
  auto assembly = one_per_node(graph);
  settle(assembly);
  ASSERT_EQ(seen.size(), 40U);
  EXPECT_EQ(Events(seen.begin(), seen.begin() + 4), (Events{{0}, {100}, {1}, {101}}));
}

/// Keeps every record, and at the end emits them four at a time.
class Hoarder final : public Operator<Event, Event> {
  std::size_t push(std::size_t /*input*/, std::span<const Item<Event>> batch,
                   Output<Event>& /*output*/) override {
    kept_.push_back(batch.front().value);
    return 1;
  }
  bool finish(std::size_t /*input*/, Output<Event>& output) override {
    while (next_ < kept_.size() && output.room(4) >= 4) {
      for (int count = 0; count < 4; ++count) {
        output.emit(kept_[next_++]);
      }
    }
    return next_ == kept_.size();
  }

  Events kept_;
  std::size_t next_ = 0;
};

TEST(Element, OffersTheEndAgainUntilAnOperatorHasFlushed) {
  Graph graph;
  const auto in = graph.source("in", playing(ascending(40)));
  Events seen;
  graph.sink("out", collecting(seen), graph.add("hoard", std::make_unique<Hoarder>(), in));
  auto assembly = one_per_node(graph, {7, 5});
  settle(assembly);
  EXPECT_TRUE(assembly.done());
  EXPECT_EQ(seen, ascending(40));
}

class Boaster final : public Sink<Event> {
  std::size_t push(std::span<const Item<Event>> batch) override { return batch.size() + 1; }
};

TEST(Element, CatchesANodeThatTakesMoreThanItWasOffered) {
  Graph graph;
  graph.sink("out", std::make_unique<Boaster>(), graph.source("in", playing(ascending(2))));
  auto assembly = all_in_one(graph);
  EXPECT_THROW(settle(assembly), std::logic_error);
}

}  // namespace
}  // namespace tapeline::test
