#include <chrono>
#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

#include <tapeline/core/batcher.hpp>

namespace tapeline {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using testing::ElementsAre;
using testing::IsEmpty;
using Batch = std::vector<int>;

/// A record's size is its value.
class Recorder final : public SpanSink<int> {
 public:
  explicit Recorder(const BatchOptions& options, RetryOptions retry = {})
      : SpanSink(options, retry) {
    open({.name = "out", .counters = &counters});
  }

  /// As a step does it. Returns how many were taken.
  std::size_t offer(const Batch& records, nanoseconds now = {}) {
    const std::vector<Item<int>> items(records.begin(), records.end());
    const std::size_t taken = push(items);
    deadline = poll(now).deadline;
    return taken;
  }

  CounterRegistry counters;
  std::vector<Batch> sent;
  nanoseconds deadline{};
  int failures = 0;
  bool ended = false;

 private:
  Sent send_span(std::span<const int> records) override {
    if (failures-- > 0) {
      return Sent::retry;
    }
    sent.emplace_back(records.begin(), records.end());
    return Sent::done;
  }
  [[nodiscard]] std::size_t size_of(const int& record) const override {
    return static_cast<std::size_t>(record);
  }
  void end() override { ended = true; }
};

TEST(Batcher, SendsAtItsRecordsAndTheRestAtTheEnd) {
  Recorder sink({.records = 2});
  sink.offer({1, 2, 3, 4, 5});
  sink.offer({}, 24h);
  EXPECT_THAT(sink.sent, ElementsAre(Batch{1, 2}, Batch{3, 4}));
  EXPECT_TRUE(sink.finish());
  EXPECT_THAT(sink.sent, ElementsAre(Batch{1, 2}, Batch{3, 4}, Batch{5}));
  EXPECT_TRUE(sink.ended);
}

TEST(Batcher, SendsWhenItReachesItsBytes) {
  Recorder sink({.bytes = 10});
  sink.offer({4, 6, 99, 9, 2, 1});
  EXPECT_THAT(sink.sent, ElementsAre(Batch{4, 6}, Batch{99}, Batch{9, 2}));
}

TEST(Batcher, NeverSendsAnEmptyBatch) {
  Recorder sink({.age = 0ms, .idle = 0ms});
  sink.offer({}, 1s);
  EXPECT_TRUE(sink.finish());
  EXPECT_THAT(sink.sent, IsEmpty());
}

// It is polled only when a record comes or when it asked to be, as by a thread that sleeps.
TEST(Batcher, WithARecordEverySixMillisecondsAndThenSilenceNoneWaitsPastTheAge) {
  Recorder sink({.records = 100, .age = 10ms});
  std::vector<nanoseconds> waits;
  for (int next = 0; next < 5 || sink.deadline != nanoseconds::max();) {
    const nanoseconds now =
        next == 0 ? 0ms : std::min<nanoseconds>(sink.deadline, next < 5 ? next * 6ms : 1h);
    sink.offer(now == next * 6ms && next < 5 ? Batch{next++} : Batch{}, now);
    for (const Batch& batch : std::exchange(sink.sent, {})) {
      for (const int record : batch) {
        waits.emplace_back(now - record * 6ms);
      }
    }
  }
  EXPECT_THAT(waits, ElementsAre(10ms, 4ms, 10ms, 4ms, 10ms));
}

TEST(Batcher, EachRecordPutsTheIdleTimerOff) {
  Recorder sink({.idle = 5ms});
  sink.offer({1}, 0ms);
  sink.offer({2}, 4ms);
  sink.offer({}, 8ms);
  EXPECT_THAT(sink.sent, IsEmpty());
  EXPECT_EQ(sink.deadline, 9ms);
  sink.offer({}, 9ms);
  EXPECT_THAT(sink.sent, ElementsAre(Batch{1, 2}));
}

TEST(Batcher, AFailedSendIsRetriedAfterAWaitAndHoldsLaterRecordsBack) {
  Recorder sink({.records = 2});
  sink.failures = 2;
  EXPECT_EQ(sink.offer({1, 2, 3}), 2U);
  EXPECT_EQ(sink.deadline, 1ms);
  EXPECT_EQ(sink.offer({3}, 1ms), 0U);
  EXPECT_EQ(sink.deadline, 3ms);
  EXPECT_FALSE(sink.finish());
  EXPECT_FALSE(sink.ended);
  sink.offer({}, 3ms);
  EXPECT_THAT(sink.sent, ElementsAre(Batch{1, 2}));
  EXPECT_EQ(sink.counters.value("out", "retries"), 2U);
}

TEST(Batcher, ASendThatKeepsFailingStopsTheRun) {
  Recorder sink({.records = 1}, {.max_tries = 2});
  sink.failures = 2;
  sink.offer({1});
  EXPECT_THAT([&] { sink.offer({}, 1s); }, testing::ThrowsMessage<std::runtime_error>(
                                               testing::HasSubstr("'out' failed 2 times")));
}

TEST(Batcher, ABatchOfNoRecordsIsRefused) {
  EXPECT_THROW(Recorder({.records = 0}), std::invalid_argument);
}

}  // namespace
}  // namespace tapeline
