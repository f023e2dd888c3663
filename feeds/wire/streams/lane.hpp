#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::feeds {

/// A port's ring, and what is waiting for room in it. Whoever reads one capture for several ports
/// cannot stop because one of them is full.
class Lane {
 public:
  Lane(std::size_t capacity, std::pmr::memory_resource* memory)
      : ring_(capacity, memory), writer_(ring_) {}

  void add(const Trade& trade, std::int64_t arrival) {
    waiting_.push_back({trade, arrival, false});
    ++trades_waiting_;
  }
  /// False if it has promised that much already.
  bool promise(std::int64_t key, std::int64_t arrival) {
    if (key <= promised_ || ending_) {
      return false;
    }
    promised_ = key;
    if (!waiting_.empty() && waiting_.back().is_mark) {
      waiting_.back().trade.ts_event = key;
      waiting_.back().arrival = arrival;
    } else {
      waiting_.push_back({{.ts_event = key}, arrival, true});
    }
    return true;
  }
  /// The merge hears of a greater lead ahead of all that waits. False if it is no greater.
  bool set_clock_lead(std::chrono::nanoseconds lead) {
    if (lead <= clock_lead_) {
      return false;
    }
    clock_lead_ = lead;
    waiting_.push_front({{.ts_event = lowest}, lowest, true});
    return true;
  }
  void end() noexcept { ending_ = true; }

  /// Moves into the ring what has arrived by `now`, and returns whether there was any.
  bool flush(std::int64_t now, std::int64_t Trade::* key) noexcept {
    bool moved = false;
    for (; is_due(now) && writer_.has_room(); waiting_.pop_front(), moved = true) {
      const Entry& entry = waiting_.front();
      if (entry.is_mark) {
        writer_.push_mark(
            Mark{entry.trade.ts_event, std::chrono::nanoseconds(entry.arrival), clock_lead_});
      } else {
        writer_.push(entry.trade);
        highest_sent_ = std::max(highest_sent_, entry.trade.*key);
        --trades_waiting_;
      }
    }
    writer_.declare_backlog(is_due(now) ? std::chrono::nanoseconds(waiting_.front().arrival)
                                        : detail::no_backlog);
    if (ending_ && waiting_.empty() && !writer_.closed()) {
      writer_.close();
      moved = true;
    }
    return moved;
  }

  [[nodiscard]] detail::Ring<Trade>& ring() noexcept { return ring_; }
  [[nodiscard]] bool is_empty() const noexcept { return waiting_.empty(); }
  [[nodiscard]] bool is_ending() const noexcept { return ending_; }
  [[nodiscard]] std::size_t trades_waiting() const noexcept { return trades_waiting_; }
  [[nodiscard]] std::int64_t highest_sent() const noexcept { return highest_sent_; }

 private:
  struct Entry {
    Trade trade;  // A mark's key is its ts_event.
    std::int64_t arrival;
    bool is_mark;
  };
  static constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();

  [[nodiscard]] bool is_due(std::int64_t now) const noexcept {
    return !waiting_.empty() && waiting_.front().arrival <= now;
  }

  detail::Ring<Trade> ring_;
  detail::RingWriter<Trade> writer_;
  std::deque<Entry> waiting_;
  std::size_t trades_waiting_ = 0;
  std::int64_t promised_ = lowest;
  std::int64_t highest_sent_ = lowest;
  std::chrono::nanoseconds clock_lead_{};
  bool ending_ = false;
};

}  // namespace tapeline::feeds
