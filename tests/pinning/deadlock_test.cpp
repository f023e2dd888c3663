// Streams that part and meet again, on rings far too small for what one side holds back.

#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>

#include <gmock/gmock.h>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

/// Copies, filters, regions and merges, put together at random, and what must come out of them.
class RandomDiamonds {
 public:
  explicit RandomDiamonds(std::uint64_t seed) : random_(seed) {
    const Events input = ascending(static_cast<std::int64_t>(below(200)));
    open_.push_back({graph_.source("in", playing(input)), input});
    for (std::size_t steps = 2 + below(8); steps > 0; --steps) {
      (this->*std::array{&RandomDiamonds::copy, &RandomDiamonds::copy, &RandomDiamonds::filter,
                         &RandomDiamonds::spread, &RandomDiamonds::merge}[below(5)])();
    }
    while (open_.size() > 1) {
      merge();
    }
    expected = open_.front().events;
    graph_.sink("out", collecting(seen), open_.front().stream);
  }

  bool run() {
    detail::Blueprint& blueprint = detail::blueprint_of(graph_);
    std::vector<std::size_t> labels(blueprint.shape().nodes.size());
    std::ranges::generate(labels, [&, most = 1 + below(8)] { return below(most); });
    detail::Assembly assembly(blueprint, {detail::fuse_by_label(blueprint.shape(), labels)},
                              {1 + below(4), 1 + below(4)});
    for (std::size_t steps = below(500); steps > 0; --steps) {
      assembly.elements()[below(assembly.elements().size())].step({});
    }
    settle(assembly);
    return assembly.done();
  }
  [[nodiscard]] std::uint64_t spilled() const { return graph_.counters().total("spilled"); }

  Events expected;
  Events seen;

 private:
  struct Branch {
    Stream<Event> stream;
    Events events;
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string name() { return "n" + std::to_string(names_++); }
  Branch take() {
    std::swap(open_[below(open_.size())], open_.back());
    Branch branch = open_.back();
    open_.pop_back();
    return branch;
  }
  // It keeps runs of keys, and so is silent for long stretches.
  Repeater::Copies thin_out(Events& events) {
    const auto keeps = [run = std::int64_t(1 + below(90)), phase = std::int64_t(below(2))](
                           const Event& event) { return (event.key / run + phase) % 2; };
    std::erase_if(events, std::not_fn(keeps));
    return keeps;
  }

  void copy() {
    const Branch branch = take();
    for (const Stream<Event> stream : graph_.copy(name(), branch.stream, 2 + below(2))) {
      open_.push_back({stream, branch.events});
    }
  }
  void filter() {
    Branch branch = take();
    branch.stream = graph_.add(name(), repeating(thin_out(branch.events)), branch.stream);
    open_.push_back(branch);
  }
  void spread() {
    Branch branch = take();
    const Repeater::Copies keeps = thin_out(branch.events);
    const auto channels = round_robin(graph_, name(), branch.stream, 1 + below(3));
    const auto kept = graph_.add_each(
        name(), [&](std::size_t /*channel*/) { return repeating(keeps); }, channels);
    open_.push_back({graph_.rejoin(name(), kept), branch.events});
  }
  void merge() {
    std::vector<Stream<Event>> ports;
    Events events;
    for (std::size_t count = std::min(open_.size(), 2 + below(2)); count > 0; --count) {
      const Branch branch = take();
      ports.push_back(branch.stream);
      events.insert(events.end(), branch.events.begin(), branch.events.end());
    }
    std::ranges::sort(events, {}, &Event::key);
    open_.push_back({graph_.merge<&Event::key>(name(), {.capacity = 1 + below(4)}, ports), events});
  }

  std::mt19937_64 random_;
  Graph graph_;
  std::vector<Branch> open_;
  std::size_t names_ = 0;
};

TEST(Diamonds, AlwaysFinishWithEveryRecordInOrder) {
  std::size_t with_spills = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    RandomDiamonds diamonds(seed);
    ASSERT_TRUE(diamonds.run()) << "seed " << seed;
    ASSERT_EQ(diamonds.seen, diamonds.expected) << "seed " << seed;
    with_spills += diamonds.spilled() > 0 ? 1U : 0U;
  }
  EXPECT_GT(with_spills, 50U) << "the graphs would hardly have deadlocked";
}

struct Diamond : testing::Test {
  void build(std::int64_t kept_on_the_right, const std::function<bool()>& sink_stalls) {
    const auto both = graph.copy("both", graph.source("in", playing(ascending(5000))), 2);
    const auto right = graph.add(
        "right", repeating([=](const Event& /*event*/) { return kept_on_the_right; }), both[1]);
    graph.sink("out", transcribing(seen, sink_stalls),
               graph.merge<&Event::key>("merge", {.capacity = 4}, std::vector{both[0], right}));
  }

  Graph graph;
  Events seen;
};

TEST_F(Diamond, ASlowSinkStillHoldsTheSourceBack) {
  build(1, [] { return true; });
  auto assembly = one_per_node(graph, {4, 4});
  settle(assembly);
  EXPECT_LT(graph.counters().value("in", "out"), 100U);
}

TEST_F(Diamond, WhatIsSetAsideHasALimitAndAMessage) {
  build(0, never);
  auto assembly = one_per_node(graph, {4, 4, 4096});
  EXPECT_THAT([&] { settle(assembly); }, testing::ThrowsMessage<std::runtime_error>(
                                             testing::HasSubstr("Put a heartbeat before")));
}

}  // namespace
}  // namespace tapeline::test
