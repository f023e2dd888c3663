#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/detail/merge/keys.hpp>
#include <tapeline/core/detail/merge/port_set.hpp>
#include <tapeline/core/detail/ring.hpp>

namespace tapeline::detail {

/// How many items are in a ring, given that at least `known` are. It looks at O(log n) slots.
template <class T>
[[nodiscard]] std::size_t count_ready(const RingReader<T>& ring, std::size_t known) noexcept {
  const auto holds_at_least = [&](std::size_t count) {
    if (count > ring.capacity() + 1) {
      return false;
    }
    auto cursor = ring.head();
    cursor.step(count - 1);
    return cursor.ready();
  };
  std::size_t stride = 1;
  for (; holds_at_least(known + stride); stride *= 2) {
    known += stride;
  }
  for (stride /= 2; stride != 0; stride /= 2) {
    known += holds_at_least(known + stride) ? stride : 0;
  }
  return known;
}

/// Since when the records in one ring have waited: from their receive times where they have them,
/// or else from the first poll that saw them.
template <class Keys>
class ArrivalLog {
 public:
  using T = typename Keys::Record;

  ArrivalLog(const RingReader<T>& ring, std::pmr::memory_resource* memory)
      : unseen_(ring.head()), entries_(std::bit_ceil(ring.capacity() + 1), memory) {}

  /// Whether observe() may have anything to do.
  [[nodiscard]] bool has_news(const RingReader<T>& ring) const noexcept {
    return seen_ < ring.position() || unseen_.ready();
  }

  /// Notes what has come since the last call. With receive times, it shows each item to `visit`.
  void observe(const RingReader<T>& ring, [[maybe_unused]] nanoseconds now,
               [[maybe_unused]] const auto& visit) {
    forget_consumed(ring);
    if (seen_ < ring.position()) {
      seen_ = ring.position();
      unseen_ = ring.head();
    }
    if constexpr (Keys::has_receive_time) {
      const std::uint64_t stop = ring.position() + ring.capacity();
      for (; seen_ < stop && unseen_.ready(); unseen_.step()) {
        ++seen_;
        visit(unseen_.slot());
        if (unseen_.at_record()) {
          append(Keys::received(unseen_.slot()));
        }
      }
    } else {
      const std::uint64_t end = ring.position() + count_ready(ring, seen_ - ring.position());
      if (end != seen_) {
        unseen_.step(end - seen_);
        seen_ = end;
        append(now);
      }
    }
  }

  /// The earliest start of a wait among the observed items still in the ring, or max().
  [[nodiscard]] nanoseconds oldest(const RingReader<T>& ring) noexcept {
    forget_consumed(ring);
    return first_ == last_ ? nanoseconds::max() : entry(first_).since;
  }

 private:
  // Entries ascend in both fields: one that is no older than a later one could never be the oldest.
  struct Entry {
    std::uint64_t end = 0;  // The ring position just past the items that it covers.
    nanoseconds since{};
  };

  Entry& entry(std::uint64_t index) noexcept { return entries_[index & (entries_.size() - 1)]; }

  void append(nanoseconds since) noexcept {
    while (last_ != first_ && entry(last_ - 1).since >= since) {
      --last_;
    }
    entry(last_++) = {seen_, since};
  }
  void forget_consumed(const RingReader<T>& ring) noexcept {
    while (first_ != last_ && entry(first_).end <= ring.position()) {
      ++first_;
    }
  }

  typename RingReader<T>::Cursor unseen_;  // At `seen_`.
  std::pmr::vector<Entry> entries_;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t seen_ = 0;
};

/// The timing of `max_hold` for all ports. Without a hold it takes no memory and does no work.
template <class Keys>
class HoldClock {
 public:
  HoldClock(const MergeOptions& options, const PortSet<Keys>& ports)
      : logs_(options.memory), hold_(options.max_hold.value_or(nanoseconds::max())) {
    if (options.max_hold) {
      logs_.reserve(ports.size());
      for (std::uint32_t port = 0; port < ports.size(); ++port) {
        logs_.emplace_back(ports[port].ring, options.memory);
      }
    }
  }

  [[nodiscard]] bool enabled() const noexcept { return !logs_.empty(); }

  void observe(const PortSet<Keys>& ports, nanoseconds now) {
    for (std::uint32_t port = 0; port < logs_.size(); ++port) {
      observe(ports, port, now, [](const auto& /*item*/) {});
    }
  }

  /// The same for one port. Returns false if nothing had come.
  bool observe(const PortSet<Keys>& ports, std::uint32_t port, nanoseconds now, const auto& visit) {
    if (!logs_[port].has_news(ports[port].ring)) {
      return false;
    }
    logs_[port].observe(ports[port].ring, now, visit);
    return true;
  }

  /// When the first hold in a port's ring expires, or max().
  [[nodiscard]] nanoseconds ring_deadline(const PortSet<Keys>& ports, std::uint32_t port) noexcept {
    return enabled() ? deadline(logs_[port].oldest(ports[port].ring)) : nanoseconds::max();
  }

  /// When the hold of the record at the head of a port's ring expires, or max().
  [[nodiscard]] nanoseconds head_deadline(const PortSet<Keys>& ports, std::uint32_t port,
                                          [[maybe_unused]] nanoseconds now) {
    if constexpr (Keys::has_receive_time) {
      return deadline(Keys::received(ports[port].ring.head().slot()));
    } else {
      return std::min(ring_deadline(ports, port), deadline(now));
    }
  }

  /// A wait that seems to begin well in the future began before the clock was set back, and is
  /// over.
  [[nodiscard]] nanoseconds believed(nanoseconds deadline, nanoseconds now) const noexcept {
    constexpr nanoseconds margin = std::chrono::seconds(1);
    const bool is_too_far = deadline != nanoseconds::max() &&
                            deadline > saturating_add(saturating_add(now, margin), hold_);
    return is_too_far ? saturating_add(now, -margin) : deadline;
  }

  /// The latest deadline that may be acted on while a port has input from `backlog` undelivered.
  [[nodiscard]] static nanoseconds horizon(nanoseconds now, nanoseconds backlog) noexcept {
    return backlog > now ? now : saturating_add(backlog, nanoseconds(-1));
  }

 private:
  [[nodiscard]] nanoseconds deadline(nanoseconds since) const noexcept {
    return enabled() ? saturating_add(since, hold_) : nanoseconds::max();
  }

  std::pmr::vector<ArrivalLog<Keys>> logs_;
  nanoseconds hold_;
};

}  // namespace tapeline::detail
