#pragma once

// Other libraries' queues, for a HeapPath.

#include <cstddef>
#include <span>

#include <boost/lockfree/spsc_queue.hpp>
#include <tbb/concurrent_queue.h>

#include <tapeline/core/trade.hpp>
#include <tapeline/perf/detail/heap_path.hpp>

namespace tapeline::perf {

inline constexpr std::size_t queue_capacity = 4096;

class BoostQueue {
 public:
  bool push(const Trade& trade) { return queue_.push(trade); }
  std::size_t push(std::span<const Trade> trades) {
    return queue_.push(trades.data(), trades.size());
  }
  bool pop(Trade& trade) { return queue_.pop(trade); }
  std::size_t pop(std::span<Trade> trades) { return queue_.pop(trades.data(), trades.size()); }

 private:
  // One slot less makes the size a power of two, which is its fastest setting.
  boost::lockfree::spsc_queue<Trade, boost::lockfree::capacity<queue_capacity - 1>> queue_;
};

/// The unbounded one is TBB's faster.
class TbbQueue {
 public:
  bool push(const Trade& trade) {
    queue_.push(trade);
    return true;
  }
  bool pop(Trade& trade) { return queue_.try_pop(trade); }

 private:
  tbb::concurrent_queue<Trade> queue_;
};

}  // namespace tapeline::perf
