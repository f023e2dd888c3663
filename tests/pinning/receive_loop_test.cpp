#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <tapeline/pinning/detail/assembly.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline::receive_loop_test {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

struct Tick {
  std::int64_t time = 0;
};

/// Gives a tick for each number that is written to its descriptor.
class Counted final : public Source<Tick> {
 public:
  explicit Counted(std::vector<std::string>& log) : log_(&log) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() override { ::close(doorbell_.descriptor()); }

  void send(eventfd_t time) const { ASSERT_EQ(::eventfd_write(doorbell_.descriptor(), time), 0); }

  std::span<Doorbell* const> doorbells() noexcept override { return doorbells_; }
  Step poll(nanoseconds now, Output<Tick>& output) override {
    ++polls;
    deadline = deadline <= now ? nanoseconds::max() : deadline;
    output.declare_backlog(now + 1ns);
    if (eventfd_t time = 0;
        doorbell_.answer() && ::eventfd_read(doorbell_.descriptor(), &time) == 0) {
      output.emit({static_cast<std::int64_t>(time)});
      output.send_now();
      log_->emplace_back("polled");
    }
    return {.deadline = deadline, .may_park = true};
  }

  int polls = 0;
  nanoseconds deadline = nanoseconds::max();

 private:
  std::vector<std::string>* log_;
  Doorbell doorbell_{::eventfd(0, EFD_NONBLOCK)};
  std::array<Doorbell*, 1> doorbells_{&doorbell_};
};

class Logging final : public Sink<Tick> {
 public:
  explicit Logging(std::vector<std::string>& log) : log_(&log) {}

  std::size_t push(std::span<const Item<Tick>> batch) override {
    if (batch.front().value.time == 666) {
      throw std::runtime_error("a bad tick");
    }
    log_->push_back(std::to_string(batch.front().value.time));
    return 1;
  }

 private:
  std::vector<std::string>* log_;
};

class ReceiveLoop : public ::testing::Test {
 protected:
  void build(bool merge_is_apart) {
    std::vector<Stream<Tick>> ports;
    while (ports.size() < 200) {
      auto source = std::make_unique<Counted>(log);
      sources.push_back(source.get());
      ports.push_back(graph.source("feed" + std::to_string(ports.size()), std::move(source)));
    }
    sources[9]->deadline = 50ms;
    graph.sink("out", std::make_unique<Logging>(log),
               graph.merge<&Tick::time, &Tick::time>("merge", {.max_hold = 0ns}, ports));
    detail::Blueprint& blueprint = detail::blueprint_of(graph);
    std::vector<std::size_t> labels(ports.size());
    labels.resize(ports.size() + 2, merge_is_apart ? 1 : 0);
    assembly.emplace(blueprint,
                     detail::Arrangement{detail::fuse_by_label(blueprint.shape(), labels)});
    step(10);
  }

  void step(int times) {
    for (; times > 0; --times, now += 1ms) {
      for (detail::Element& element : assembly->elements()) {
        element.step(now);
      }
    }
  }

  std::vector<std::string> log;
  std::vector<Counted*> sources;
  Graph graph;
  std::optional<detail::Assembly> assembly;
  nanoseconds now = 1ms;
};

TEST_F(ReceiveLoop, PollsOnlyTheSourcesThatHaveInputOrADeadline) {
  build(false);
  sources[150]->send(7);
  step(100);
  // The tick reached the sink while its source was still being polled.
  EXPECT_THAT(log, ::testing::ElementsAre("7", "polled"));
  EXPECT_EQ(std::tuple(sources[0]->polls, sources[9]->polls, sources[150]->polls),
            std::tuple(1, 2, 3));
  EXPECT_FALSE(assembly->done());
  assembly->elements().front().stop_sources();
  step(3);
  EXPECT_TRUE(assembly->done());
}

TEST_F(ReceiveLoop, ATickDoesNotOvertakeASourceThatWasWokenWithIt) {
  build(false);
  sources[1]->send(9);
  sources[2]->send(8);
  sources[3]->send(10);
  step(2);
  std::erase(log, "polled");
  EXPECT_THAT(log, ::testing::ElementsAre("8", "9", "10"));
}

TEST_F(ReceiveLoop, KeepsPollingForAMergeOnAnotherThreadWhichReliesOnTheirBacklogs) {
  build(true);
  EXPECT_EQ(sources[0]->polls, 10);
}

TEST_F(ReceiveLoop, AFailureDownstreamEndsTheStepAndDoesNotPassThroughTheSource) {
  build(false);
  sources[1]->send(666);
  EXPECT_THROW(step(1), std::runtime_error);
  EXPECT_THAT(log, ::testing::ElementsAre("polled"));
}

}  // namespace
}  // namespace tapeline::receive_loop_test
