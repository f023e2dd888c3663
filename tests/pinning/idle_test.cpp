// These count steps, or bound a time from below, so a busy machine cannot fail them.

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <unistd.h>

#include <tapeline/pinning/graph.hpp>

#include "pinning/nodes.hpp"

namespace tapeline::test {
namespace {

using namespace std::chrono_literals;

/// Runs a source that has no records for `span`, and returns how often it was polled.
std::size_t polls_while_quiet(nanoseconds span, const RunOptions& options, Step reported = {}) {
  std::size_t polls = 0;
  nanoseconds end{};
  Graph graph;
  graph.sink("out", discarding(),
             graph.source("in", polling([&](nanoseconds now, Output<Event>& /*output*/) {
                            end = polls++ == 0 ? now + span : end;
                            reported.done = now >= end;
                            return reported;
                          })));
  graph.run(options);
  return polls;
}

class Pipe {
 public:
  Pipe() { EXPECT_EQ(pipe(ends_.data()), 0); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(ends_[0]);
    close(ends_[1]);
  }
  [[nodiscard]] int readable_end() const { return ends_[0]; }
  void make_readable() const { EXPECT_EQ(write(ends_[1], "x", 1), 1); }

 private:
  std::array<int, 2> ends_{};
};

TEST(Idling, SleepWakesOnlyOnceInEachLongestSleep) {
  EXPECT_LT(polls_while_quiet(200ms, {.idle = Idle::sleep, .max_sleep = 10ms}), 40U);
}

TEST(Idling, BackoffEndsUpAsleep) {
  EXPECT_LT(polls_while_quiet(200ms, {.idle = Idle::backoff, .max_sleep = 10ms}), 140U);
}

TEST(Idling, ADeadlineThatStaysInThePastDoesNotCauseASpin) {
  EXPECT_LT(polls_while_quiet(100ms, {.idle = Idle::sleep}, {.deadline = nanoseconds::min()}),
            120U);
}

TEST(Idling, ADescriptorThatStaysReadableDoesNotCauseASpin) {
  const Pipe pipe;
  pipe.make_readable();
  EXPECT_LT(polls_while_quiet(100ms, {.idle = Idle::sleep}, {.descriptor = pipe.readable_end()}),
            240U);
}

// A clock that moves on by one whenever it is read.
nanoseconds counting_clock() noexcept {
  thread_local nanoseconds reads{};
  return ++reads;
}

TEST(Idling, SpinReadsTheClockOnceAStep) {
  EXPECT_EQ(polls_while_quiet(1000ns, {.idle = Idle::spin, .clock = counting_clock}), 1001U);
}

/// Runs a source that is quiet until it has been polled `quiet_polls` times, by when each sleep
/// lasts 20 us doubled that many times, and returns the time from then to the next poll.
nanoseconds next_sleep(std::size_t quiet_polls, const std::function<Step(nanoseconds)>& request) {
  std::size_t polls = 0;
  nanoseconds asked{};
  nanoseconds woken{};
  Graph graph;
  graph.sink("out", discarding(),
             graph.source("in", polling([&](nanoseconds now, Output<Event>& /*output*/) {
                            asked = std::exchange(woken, now);
                            if (++polls <= quiet_polls) {
                              return Step{.deadline = now + 1ns};
                            }
                            return polls == quiet_polls + 1 ? request(now) : Step{.done = true};
                          })));
  graph.run({.idle = Idle::sleep, .max_sleep = 1h});
  return woken - asked;
}

// After 22 doublings, a sleep that nothing cut short would last 84 s.
TEST(Idling, ALongSleepEndsAtADeadline) {
  const nanoseconds slept =
      next_sleep(22, [](nanoseconds now) { return Step{.deadline = now + 20ms}; });
  EXPECT_GE(slept, 20ms);
  EXPECT_LT(slept, 60s);
}

TEST(Idling, ALongSleepEndsWhenADescriptorTurnsReadable) {
  const Pipe pipe;
  std::jthread writer;
  const nanoseconds slept = next_sleep(22, [&](nanoseconds /*now*/) {
    writer = std::jthread([&pipe] {
      std::this_thread::sleep_for(20ms);
      pipe.make_readable();
    });
    return Step{.descriptor = pipe.readable_end()};
  });
  EXPECT_GE(slept, 20ms);
  EXPECT_LT(slept, 60s);
}

TEST(Idling, AHoldExpiresWhileEveryThreadSleeps) {
  std::atomic<bool> stop{false};
  Events seen;
  Graph graph;
  const std::vector inputs{graph.source("busy", playing(ascending(3), false)),
                           graph.source("quiet", playing({}, false))};
  graph.sink("out", calling([&](const Event& event) {
               seen.push_back(event);
               stop = seen.size() == 3;
             }),
             graph.merge<&Event::key>("merge", {.max_hold = 30ms}, inputs));
  const nanoseconds start = steady_now();
  graph.run({.idle = Idle::sleep, .stop = &stop});
  EXPECT_GE(steady_now() - start, 30ms);
  EXPECT_EQ(seen, ascending(3));
}

}  // namespace
}  // namespace tapeline::test
