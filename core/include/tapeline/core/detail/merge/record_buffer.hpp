#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <tuple>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/item.hpp>

namespace tapeline::detail {

using BufferIndex = std::uint32_t;
inline constexpr BufferIndex no_entry = ~BufferIndex{0};

/// The records of one window or group, least first. Those that come in order join a plain list;
/// only those that step back pay for the heap.
struct SortedQueue {
  BufferIndex first = no_entry;
  BufferIndex last = no_entry;
  BufferIndex heap = no_entry;
};

/// The preallocated room that all windows and groups share. Every link lives in the entries, so
/// any one queue may grow to the whole buffer.
template <class Keys>
class RecordBuffer {
 public:
  using T = typename Keys::Record;

  struct Entry {
    Item<T> item;
    typename Keys::Codec::Stored
        key{};  ///< Where it sorts, which for a late record is not its key.
    nanoseconds deadline{};
    std::uint64_t number = 0;  ///< Among its port's records, from 1.
    std::uint64_t sequence = 0;
    std::uint32_t port = 0;
    std::uint32_t group = 0;
    std::uint32_t group_watermark = 0;  ///< The index of its group's watermark on its port.
    Verdict verdict = Verdict::on_time;
    std::uint8_t spine = 0;  // Of the leftist heap: the length of the path down its right side.
    BufferIndex left = no_entry;
    BufferIndex right = no_entry;  // Also the next entry of the list, or of the free list.
    BufferIndex older = no_entry;
    BufferIndex newer = no_entry;
  };

  RecordBuffer(std::size_t capacity, std::size_t ports, std::pmr::memory_resource* memory)
      : entries_(capacity, memory), ages_(ports, memory) {
    for (auto index = static_cast<BufferIndex>(capacity); index-- > 0;) {
      entries_[index].right = std::exchange(free_, index);
    }
  }

  [[nodiscard]] bool full() const noexcept { return free_ == no_entry; }
  [[nodiscard]] const Entry& operator[](BufferIndex index) const noexcept {
    return entries_[index];
  }

  /// Moves the record at the head of a port's ring into `queue`. The buffer must not be full.
  void take(PortSet<Keys>& ports, std::uint32_t port, Verdict verdict,
            typename Keys::Codec::View watermark, nanoseconds deadline, SortedQueue& queue,
            std::uint32_t group = 0, std::uint32_t group_watermark = 0) {
    Entry& entry = entries_[free_];
    std::construct_at(&entry.item, ports[port].ring.head().slot());
    entry.key = verdict == Verdict::on_time ? Keys::key(entry.item) : watermark;
    ports.take_record(ports[port]);
    entry.deadline = deadline;
    entry.number = ports[port].stats.in;
    entry.sequence = ports.stats().in;
    entry.port = port;
    entry.group = group;
    entry.group_watermark = group_watermark;
    entry.verdict = verdict;
    const BufferIndex index = std::exchange(free_, entry.right);
    enqueue(queue, index);
    link_by_age(index);
  }

  /// The least entry of a queue, or no_entry.
  [[nodiscard]] BufferIndex front(const SortedQueue& queue) const noexcept {
    if (queue.heap == no_entry) [[likely]] {
      return queue.first;
    }
    return queue.first != no_entry && before(queue.first, queue.heap) ? queue.first : queue.heap;
  }

  /// Hands the front of a queue to the outlet and frees it.
  template <class Out>
  void release(PortSet<Keys>& ports, SortedQueue& queue, Frontier<typename Keys::Codec>& frontier,
               Out& outlet) {
    const BufferIndex index = front(queue);
    Entry& entry = entries_[index];
    ports.deliver(entry.item, entry.port, entry.number, entry.verdict, frontier, outlet);
    if (index == queue.first) {
      queue.first = entry.right;
    } else {
      queue.heap = meld(entry.left, entry.right);
    }
    unlink_by_age(entry);
    entry.right = std::exchange(free_, index);
    if (index == forced_) {
      forced_ = no_entry;
      ++ports.stats().forced;
    }
  }

  /// The entry of a port that has waited longest, or no_entry.
  [[nodiscard]] BufferIndex oldest(std::uint32_t port) const noexcept { return ages_[port].oldest; }

  /// When the first hold among a port's entries expires, or max().
  [[nodiscard]] nanoseconds deadline(std::uint32_t port) const noexcept {
    return oldest(port) == no_entry ? nanoseconds::max() : entries_[oldest(port)].deadline;
  }

  /// The entry that has waited longest, or no_entry. Without holds, the first that was taken in.
  [[nodiscard]] BufferIndex longest_waiting() const noexcept {
    const auto age = [&](BufferIndex index) {
      return std::pair(entries_[index].deadline, entries_[index].sequence);
    };
    BufferIndex longest = no_entry;
    for (const AgeList& list : ages_) {
      if (list.oldest != no_entry && (longest == no_entry || age(list.oldest) < age(longest))) {
        longest = list.oldest;
      }
    }
    return longest;
  }

  /// The entry that must leave to make room, until it has left; otherwise no_entry.
  [[nodiscard]] BufferIndex forced() const noexcept { return forced_; }
  void force(BufferIndex index) noexcept {
    if (forced_ == no_entry) {
      forced_ = index;
    }
  }
  void force_longest_waiting() noexcept {
    if (forced_ == no_entry) {
      forced_ = longest_waiting();
    }
  }

 private:
  struct AgeList {
    BufferIndex oldest = no_entry;
    BufferIndex newest = no_entry;
  };

  [[nodiscard]] bool before(BufferIndex a, BufferIndex b) const noexcept {
    const Entry& x = entries_[a];
    const Entry& y = entries_[b];
    return std::tie(x.key, x.port, x.number) < std::tie(y.key, y.port, y.number);
  }

  void enqueue(SortedQueue& queue, BufferIndex index) noexcept {
    Entry& entry = entries_[index];
    entry.right = no_entry;
    if (queue.first == no_entry) {
      queue.first = queue.last = index;
    } else if (before(queue.last, index)) [[likely]] {
      entries_[std::exchange(queue.last, index)].right = index;
    } else {
      entry.left = no_entry;
      entry.spine = 1;
      queue.heap = meld(queue.heap, index);
    }
  }

  [[nodiscard]] std::uint8_t spine(BufferIndex index) const noexcept {
    return index == no_entry ? 0 : entries_[index].spine;
  }

  // A leftist heap bounds every operation, and so this recursion, by the logarithm of its size.
  BufferIndex meld(BufferIndex a, BufferIndex b) noexcept {
    if (a == no_entry || b == no_entry) {
      return a == no_entry ? b : a;
    }
    if (before(b, a)) {
      std::swap(a, b);
    }
    Entry& root = entries_[a];
    root.right = meld(root.right, b);
    if (spine(root.left) < spine(root.right)) {
      std::swap(root.left, root.right);
    }
    root.spine = static_cast<std::uint8_t>(spine(root.right) + 1);
    return a;
  }

  // Receive times on a port seldom step back, so the search from the newest end is short.
  void link_by_age(BufferIndex index) noexcept {
    Entry& entry = entries_[index];
    AgeList& list = ages_[entry.port];
    entry.newer = no_entry;
    entry.older = list.newest;
    while (entry.older != no_entry && entries_[entry.older].deadline > entry.deadline) {
      entry.newer = entry.older;
      entry.older = entries_[entry.older].older;
    }
    (entry.older == no_entry ? list.oldest : entries_[entry.older].newer) = index;
    (entry.newer == no_entry ? list.newest : entries_[entry.newer].older) = index;
  }

  void unlink_by_age(const Entry& entry) noexcept {
    AgeList& list = ages_[entry.port];
    (entry.older == no_entry ? list.oldest : entries_[entry.older].newer) = entry.newer;
    (entry.newer == no_entry ? list.newest : entries_[entry.newer].older) = entry.older;
  }

  std::pmr::vector<Entry> entries_;
  std::pmr::vector<AgeList> ages_;
  BufferIndex free_ = no_entry;
  BufferIndex forced_ = no_entry;
};

}  // namespace tapeline::detail
