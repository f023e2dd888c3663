// Trades from one core to another, one at a time, as fast as they will go.

#include <memory>

#include <atomic_queue/atomic_queue.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <tapeline/core/detail/ring.hpp>

#include "benchmarks/race.hpp"
#include "benchmarks/workload.hpp"
#include "peers/heap_path.hpp"
#include "rig/two_cores.hpp"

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

// In its single-producer mode, and by its blocking calls, which are its fastest.
class AtomicQueue {
 public:
  bool push(const Trade& trade) {
    queue_.push(trade);
    return true;
  }
  bool pop(Trade& trade) {
    trade = queue_.pop();
    return true;
  }

 private:
  atomic_queue::AtomicQueue2<Trade, queue_capacity, false, true, false, true> queue_;
};

template <class Queue>
double hand_over() {
  constexpr std::int64_t count = 500'000;
  const auto queue = std::make_unique<Queue>();
  bool in_order = false;
  const double elapsed = run_on_two_cores(
      [&to = *queue] {
        for (std::int64_t time = 0; time < count; ++time) {
          while (!to.push(trade_at(time))) {
          }
        }
      },
      [&from = *queue, &in_order] {
        bool so_far = true;
        for (std::int64_t time = 0; time < count; ++time) {
          Trade trade;
          while (!from.pop(trade)) {
          }
          so_far &= trade == trade_at(time);
        }
        in_order = so_far;
      });
  verify(in_order);
  return elapsed / count;
}

void ring(benchmark::State& state) {
  Race race(Race::Cores::two);
  race.add("tapeline", hand_over<TapelineQueue>);
  race.add("Boost", hand_over<BoostQueue>);
  race.add("moodycamel", hand_over<MoodycamelQueue>);
  race.add("atomic_queue", hand_over<AtomicQueue>);
  race.run(state, "ring, one at a time", {{{"Boost", "moodycamel", "atomic_queue"}, 2}}, [] {});
}

BENCHMARK(ring)->Iterations(120)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
