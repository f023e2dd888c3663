#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include <boost/lockfree/spsc_queue.hpp>

#include "feeds/outputs/nats/batch_builder.hpp"

namespace tapeline::feeds::nats {

/// The trades on their way from the merge's thread to a sender's, with its drops in their places.
///
/// Threads: one writes, never blocks, and allocates only for losses that find it full. One reads.
class Backlog {
 public:
  Backlog(std::size_t capacity, std::size_t partitions)
      : capacity_(capacity), entries_(capacity + partitions), untold_(partitions) {
    // Each page is touched now, so that the merge's thread takes no fault for it.
    while (entries_.push({})) {
    }
    entries_.consume_all([](const Entry& /*entry*/) {});
  }

  /// Writer only. After a drop it has none until a quarter is free, since each drop ends a batch.
  [[nodiscard]] std::size_t room() noexcept {
    if (has_untold_ && free() <= capacity_ / 4) {
      return 0;
    }
    tell_drops();
    return has_untold_ ? 0 : free();
  }
  /// Writer only, after room().
  void push(std::span<const Item<Trade>> trades) noexcept {
    for (const Item<Trade>& item : trades) {
      entries_.push({.trade = item.value});
    }
  }
  /// Writer only, when room() is used up.
  void drop(const Instrument& instrument) noexcept {
    ++untold_[partition_of(instrument, untold_.size())];
    has_untold_ = true;
  }
  /// Writer only. A loss is never dropped: with no room, it waits with the drops.
  void push_loss(const Item<Trade>& loss) {
    if (room() > 0) {
      push({&loss, 1});
    } else {
      untold_losses_.push_back(loss.value);
      has_untold_ = true;
    }
  }

  /// Writer only.
  [[nodiscard]] bool has_untold() const noexcept { return has_untold_; }

  /// Writer only. There must be room, or nothing in it.
  void tell_drops() noexcept {
    if (!std::exchange(has_untold_, false)) {
      return;
    }
    for (std::size_t partition = 0; partition < untold_.size(); ++partition) {
      if (untold_[partition] > 0) {
        entries_.push({.dropped = std::exchange(untold_[partition], 0), .partition = partition});
      }
    }
    for (; !untold_losses_.empty() && entries_.write_available() > untold_.size();
         untold_losses_.pop_front()) {
      entries_.push({.trade = untold_losses_.front()});
    }
    has_untold_ = !untold_losses_.empty();
  }

  /// Reader only. False if the batch must be sealed before it can take all that there was.
  [[nodiscard]] bool move_to(BatchBuilder& batch) {
    for (std::size_t left = entries_.read_available(); left > 0; --left) {
      const Entry& entry = entries_.front();
      if (!(entry.dropped > 0 ? batch.count_dropped(entry.partition, entry.dropped)
                              : batch.add(entry.trade))) {
        return false;
      }
      entries_.pop();
    }
    return true;
  }
  /// Reader only. Trades that have left it, and still count against its capacity.
  void set_carried(std::size_t trades) noexcept {
    carried_.store(trades, std::memory_order_relaxed);
  }

 private:
  /// A trade or a loss, or else a partition's drops.
  struct Entry {
    Trade trade{};
    std::uint64_t dropped = 0;
    std::size_t partition = 0;
  };

  // An entry for each partition is kept back for its drops.
  [[nodiscard]] std::size_t free() const noexcept {
    const std::size_t reserved = untold_.size() + carried_.load(std::memory_order_relaxed);
    return std::max(entries_.write_available(), reserved) - reserved;
  }

  std::size_t capacity_;
  boost::lockfree::spsc_queue<Entry> entries_;
  std::atomic<std::size_t> carried_{0};
  std::vector<std::uint64_t> untold_;  // By partition.
  std::deque<Trade> untold_losses_;
  bool has_untold_ = false;
};

}  // namespace tapeline::feeds::nats
