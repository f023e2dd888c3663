#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tapeline/pinning/detail/threaded_run.hpp>
#include <tapeline/pinning/graph.hpp>
#include <tapeline/pinning/machine.hpp>

#include "pinning/nodes.hpp"
#include "pinning/stepping.hpp"

namespace tapeline::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

RunReport run_one_per_node(Graph& graph, const RunOptions& options, detail::RingSizes sizes = {}) {
  detail::Blueprint& blueprint = detail::blueprint_of(graph);
  return run_on_threads(blueprint, options, detail::fuse_one_per_node(blueprint.shape()), sizes);
}

/// Two heavy sources of even and odd keys, merged.
Stream<Event> merged_keys(Graph& graph, std::int64_t count) {
  const std::vector inputs{
      graph.source("even", playing(ascending(count / 2, 0, 2)), {.heavy = true}),
      graph.source("odd", playing(ascending(count / 2, 1, 2)), {.heavy = true})};
  return graph.merge<&Event::key>("merge", {}, inputs);
}

auto endless() {
  return polling([next = std::int64_t{0}](nanoseconds /*now*/, Output<Event>& output) mutable {
    for (std::size_t room = output.room(); room > 0; --room) {
      output.emit({.key = next++});
    }
    return Step{};
  });
}

/// Confines the calling thread to the last CPU that it is allowed, as taskset would.
class OnOneCpu : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(sched_getaffinity(0, sizeof(before_), &before_), 0);
    cpu_set_t only{};
    CPU_SET(cpu, &only);
    ASSERT_EQ(sched_setaffinity(0, sizeof(only), &only), 0);
  }
  void TearDown() override { ASSERT_EQ(sched_setaffinity(0, sizeof(before_), &before_), 0); }

  const unsigned cpu = this_machine().cpus.back().id;
  Events seen;
  Graph graph;

 private:
  cpu_set_t before_{};
};

TEST_F(OnOneCpu, EverythingRunsThereInOneNamedThread) {
  int ran_on = -1;
  std::array<char, 16> thread_name{};
  graph.sink("out", calling([&](const Event& event) {
               if (seen.empty()) {
                 ran_on = sched_getcpu();
                 pthread_getname_np(pthread_self(), thread_name.data(), thread_name.size());
               }
               seen.push_back(event);
             }),
             merged_keys(graph, 20'000));
  const RunReport report = graph.run();
  EXPECT_EQ(seen, ascending(20'000));
  ASSERT_EQ(report.threads.size(), 1U);
  EXPECT_EQ(report.threads[0].name, "merge");
  EXPECT_EQ(report.threads[0].cpu, cpu);
  EXPECT_THAT(report.threads[0].operators, ElementsAre("even", "odd", "merge", "out"));
  EXPECT_EQ(ran_on, static_cast<int>(cpu));
  EXPECT_STREQ(thread_name.data(), "tl-merge");
  EXPECT_THAT(report.notes, testing::IsEmpty());
}

TEST_F(OnOneCpu, MoreElementsThanCpusSaySoAndDoNotSpin) {
  graph.sink("out", collecting(seen), merged_keys(graph, 20'000));
  const RunReport report = run_one_per_node(graph, {.idle = Idle::spin});
  EXPECT_EQ(seen, ascending(20'000));
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("4 threads share CPU")));
  EXPECT_THAT(report.threads, Each(AllOf(Field(&ThreadReport::idle, Idle::backoff),
                                         Field(&ThreadReport::cpu, cpu))));
}

TEST_F(OnOneCpu, AnyOtherCpuIsRefusedAndTheGraphCanStillRun) {
  graph.sink("out", collecting(seen), merged_keys(graph, 10));
  EXPECT_THAT([&] { graph.run({.cpus = {cpu, cpu + 1}}); },
              ThrowsMessage<CpuError>(HasSubstr("allowed CPUs are " + std::to_string(cpu) + ";")));
  EXPECT_EQ(graph.run({.cpus = {cpu}}).ledger, (Ledger{.in = 10, .out = 10}));
}

TEST(Run, PinsEachThreadToItsOwnCpuAndLeavesTheCallerAlone) {
  const Machine machine = this_machine();
  Graph graph;
  Events seen;
  graph.sink("out", collecting(seen), merged_keys(graph, 100'000));
  const RunReport report = graph.run();
  EXPECT_EQ(seen, ascending(100'000));
  EXPECT_EQ(report.ledger, (Ledger{.in = 100'000, .out = 100'000}));
  EXPECT_FALSE(report.stopped);

  std::set<unsigned> cores;
  for (const ThreadReport& thread : report.threads) {
    ASSERT_TRUE(thread.cpu.has_value());
    cores.insert(machine.cpu(*thread.cpu).core);
  }
  EXPECT_EQ(cores.size(), report.threads.size());
  EXPECT_EQ(cores.size(), std::min<std::size_t>(machine.cores(), 3));
  EXPECT_EQ(this_machine().cpu_ids(), machine.cpu_ids());
}

TEST(Run, AColdSinkSleepsOnAThreadOfItsOwn) {
  Graph graph;
  Events seen;
  graph.sink("out", collecting(seen), graph.source("in", playing(ascending(50'000))),
             {.cold = true});
  const RunReport report = graph.run();
  EXPECT_EQ(seen, ascending(50'000));
  EXPECT_THAT(report.threads, ElementsAre(Field(&ThreadReport::idle, Idle::backoff),
                                          Field(&ThreadReport::idle, Idle::sleep)));
}

TEST(Run, ARegionOnFullRingsGivesTheOutputOfWidthOne) {
  const auto output_at = [](std::size_t width, std::size_t slots) {
    Events input = ascending(600);
    for (std::size_t index = 0; index < input.size(); index += 7) {
      input[index].is_mark = true;
    }
    Graph graph;
    auto channels = round_robin(graph, "split", graph.source("in", playing(input)), width);
    for (std::size_t channel = 0; channel < width; ++channel) {
      channels[channel] =
          graph.add(numbered("op", channel),
                    repeating([](const Event& event) { return event.key % 4; }), channels[channel]);
    }
    Events seen;
    graph.sink("out", transcribing(seen), graph.rejoin("rejoin", channels));
    run_one_per_node(graph, {.idle = Idle::sleep, .max_sleep = std::chrono::microseconds(50)},
                     {slots, slots});
    return seen;
  };
  const Events expected = output_at(1, 4096);
  EXPECT_GT(expected.size(), 600U);
  EXPECT_EQ(output_at(3, 1), expected);
  EXPECT_EQ(output_at(8, 5), expected);
}

TEST(Run, StopEndsTheSourcesAndDrainsWhatTheyEmitted) {
  std::atomic<bool> stop{false};
  std::int64_t next = 0;
  Graph graph;
  graph.sink("out", calling([&](const Event& event) {
               EXPECT_EQ(event.key, next++);
               stop = next > 1000;
             }),
             graph.add("op", passing(), graph.source("in", endless())));
  const RunReport report = run_one_per_node(graph, {.stop = &stop}, {64, 64});
  EXPECT_TRUE(report.stopped);
  const auto count = static_cast<std::uint64_t>(next);
  EXPECT_EQ(report.ledger, (Ledger{.in = count, .out = count}));
}

struct OwnError {
  int code;
};

TEST(Run, AnExceptionStopsEveryThreadAndComesBackUnchanged) {
  auto alive = std::make_shared<int>();
  const std::weak_ptr<int> watch = alive;
  {
    Graph graph;
    auto thrower = repeating([held = std::move(alive)](const Event& event) {
      return event.key < 500 ? 1 : throw OwnError{42};
    });
    graph.sink("out", discarding(),
               graph.add("op", std::move(thrower), graph.source("in", endless())));
    graph.sink("idle", discarding(), graph.source("quiet", playing({}, false)), {.cold = true});
    EXPECT_THAT([&] { run_one_per_node(graph, {}); },
                testing::Throws<OwnError>(Field(&OwnError::code, 42)));
    EXPECT_FALSE(watch.expired());
  }
  EXPECT_TRUE(watch.expired());
}

/// Asks the OS which pages of a block from its context are in memory.
class PageProbe final : public Sink<Event> {
 public:
  std::vector<unsigned char> resident = std::vector<unsigned char>(64);

 private:
  void open(const Context& context) override {
    const std::size_t bytes = resident.size() * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* const block = context.memory->allocate(bytes);
    EXPECT_EQ(mincore(block, bytes, resident.data()), 0);
    context.memory->deallocate(block, bytes);
  }
  std::size_t push(std::span<const Item<Event>> batch) override { return batch.size(); }
};

TEST(Run, ANodesMemoryIsFaultedInAhead) {
  auto owner = std::make_unique<PageProbe>();
  const PageProbe& probe = *owner;
  Graph graph;
  graph.sink("out", std::move(owner), graph.source("in", playing({})));
  graph.run();
  EXPECT_THAT(probe.resident, Each(1));
}

}  // namespace
}  // namespace tapeline::test
