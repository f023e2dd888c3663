// Trades from one core to another, one at a time, as fast as they will go.

#include <memory>

#include <atomic_queue/atomic_queue.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/perf/ticks.hpp>
#include <tapeline/perf/two_cores.hpp>

#include "perf/benchmarks/race.hpp"
#include "perf/benchmarks/workload.hpp"
#include "perf/peers/queues.hpp"

namespace tapeline::perf {
namespace {

class TapelineQueue {
 public:
  bool push(const Trade& trade) { return writer_.try_push(trade); }
  bool pop(Trade& trade) {
    const Item<Trade>* const item = reader_.peek();
    if (item == nullptr) {
      return false;
    }
    trade = item->value;
    reader_.pop();
    return true;
  }

 private:
  detail::Ring<Trade> ring_{queue_capacity};
  alignas(2 * cache_line) detail::RingWriter<Trade> writer_{ring_};
  alignas(2 * cache_line) detail::RingReader<Trade> reader_{ring_};
};

class MoodycamelQueue {
 public:
  bool push(const Trade& trade) { return queue_.try_enqueue(trade); }
  bool pop(Trade& trade) { return queue_.try_dequeue(trade); }

 private:
  moodycamel::ReaderWriterQueue<Trade, queue_capacity> queue_{queue_capacity - 1};
};

using SpscAtomicQueue = atomic_queue::AtomicQueue2<Trade, queue_capacity, false, true, false, true>;

class AtomicQueue {
 public:
  bool push(const Trade& trade) { return queue_.try_push(trade); }
  bool pop(Trade& trade) { return queue_.try_pop(trade); }

 private:
  SpscAtomicQueue queue_;
};

// Its blocking calls do not look at the other side's index.
struct BlockingAtomicQueue {
  bool push(const Trade& trade) {
    queue.push(trade);
    return true;
  }
  bool pop(Trade& trade) {
    trade = queue.pop();
    return true;
  }

  SpscAtomicQueue queue;
};

// Waiting a while after a refusal lets the other side get ahead, at the price of that latency.
template <std::int64_t Ticks>
void back_off() noexcept {
  if constexpr (Ticks != 0) {
    for (const std::int64_t until = ticks() + Ticks; ticks() < until;) {
    }
  }
}

template <class Queue, std::int64_t Wait>
double hand_over() {
  const auto count = static_cast<std::int64_t>(200'000 * scale());
  const auto queue = std::make_unique<Queue>();
  bool in_order = false;
  const double elapsed = run_on_two_cores(
      [&to = *queue, count] {
        for (std::int64_t time = 0; time < count; ++time) {
          while (!to.push(trade_at(time))) {
            back_off<Wait>();
          }
        }
      },
      [&from = *queue, &in_order, count] {
        bool so_far = true;
        for (std::int64_t time = 0; time < count; ++time) {
          Trade trade;
          while (!from.pop(trade)) {
            back_off<Wait>();
          }
          so_far &= trade == trade_at(time);
        }
        in_order = so_far;
      });
  verify(in_order);
  return elapsed / static_cast<double>(count);
}

template <std::int64_t Wait>
void ring(benchmark::State& state) {
  Race race(Race::Cores::two);
  race.add("tapeline", hand_over<TapelineQueue, Wait>);
  race.add("Boost", hand_over<BoostQueue, Wait>);
  race.add("moodycamel", hand_over<MoodycamelQueue, Wait>);
  race.add("atomic_queue", hand_over<AtomicQueue, Wait>);
  race.add("atomic_queue, blocking", hand_over<BlockingAtomicQueue, Wait>);
  race.run(state, Wait == 0 ? "ring, spinning" : "ring, backing off",
           {{{"Boost", "moodycamel", "atomic_queue", "atomic_queue, blocking"},
             Wait == 0 ? 2.0 : no_target}},
           [] {});
}

BENCHMARK_TEMPLATE(ring, 0)->Iterations(50)->UseManualTime();
BENCHMARK_TEMPLATE(ring, 4000)->Iterations(50)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
