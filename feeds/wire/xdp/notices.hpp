#pragma once

// How the kernel tells a line, through shared memory, that a datagram is on its way to its socket.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>
#include <string_view>

namespace tapeline::feeds {

/// Tells one datagram of an address from the next, since every feed's sequence number is within
/// its first bytes. The filter reckons it in the same way.
struct Fingerprint {
  static constexpr std::size_t bytes = 32;
  static constexpr std::uint32_t factor = 0x01000193;

  /// It is 0 for a shorter payload.
  [[nodiscard]] static std::uint32_t of(std::string_view payload) noexcept {
    std::array<std::uint32_t, bytes / sizeof(std::uint32_t)> words{};
    if (payload.size() >= bytes) {
      std::memcpy(words.data(), payload.data(), bytes);
    }
    std::uint32_t sum = 0;
    for (const std::uint32_t word : words) {
      sum = (sum * factor) + word;
    }
    return sum;
  }
};

/// The latest datagrams of one address that an XdpFilter has left to the kernel. Only it writes.
struct NoticeLog {
  static constexpr std::uint64_t capacity = 32;

  struct Notice {
    std::atomic<std::int64_t> time;  ///< On the steady clock.
    std::atomic<std::uint64_t> fingerprint;
    std::atomic<std::uint64_t> number;  ///< From 1. It is written last.
  };

  std::atomic<std::uint64_t> count;  ///< It rises before the notice is written.
  std::array<Notice, capacity> notices;
};

/// Pairs the notices of an address with the datagrams of its socket. Times are on the steady clock.
///
/// Threads: one.
class NoticeReader {
 public:
  /// The kernel needs microseconds. A datagram that takes this long was dropped on its way.
  static constexpr std::int64_t longest_wait = 10'000'000;
  static constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::min();

  explicit NoticeReader(const NoticeLog& log) noexcept : log_(&log) {}

  [[nodiscard]] bool expects_datagram() const noexcept { return count() != settled_; }

  /// When the filter saw the socket's next datagram, which the kernel stamped at `stamp`. The two
  /// differ by enough to put it on the wrong side of a frame in a ring. Counting alone would not
  /// pair them, since the kernel drops some that have a notice, and those from this host have none.
  [[nodiscard]] std::int64_t match(std::string_view payload, std::int64_t stamp) noexcept {
    const std::uint32_t fingerprint = Fingerprint::of(payload);
    pass_the_overwritten();
    for (std::uint64_t index = settled_, end = count(); index < end; ++index) {
      const Seen seen = read(index);
      if (seen.time != unknown && seen.fingerprint == fingerprint &&
          std::abs(seen.time - stamp) <= longest_wait) {
        settled_ = index + 1;
        return seen.time;
      }
    }
    return stamp;
  }

  /// For a socket that was empty after `now`: the time of the first datagram that may yet come.
  [[nodiscard]] std::optional<std::int64_t> first_awaited(std::int64_t now) noexcept {
    for (pass_the_overwritten(); expects_datagram(); ++settled_) {
      if (const std::int64_t time = read(settled_).time;
          time == unknown || time >= now - longest_wait) {
        return time;
      }
    }
    return std::nullopt;
  }

 private:
  struct Seen {
    std::int64_t time = unknown;
    std::uint64_t fingerprint = 0;
  };

  [[nodiscard]] std::uint64_t count() const noexcept { return log_->count.load(); }

  void pass_the_overwritten() noexcept {
    const std::uint64_t all = count();
    settled_ = std::max(settled_, all - std::min(all, NoticeLog::capacity));
  }

  /// Its time is unknown if the notice is still being written, or has been overwritten.
  [[nodiscard]] Seen read(std::uint64_t index) const noexcept {
    const NoticeLog::Notice& notice = log_->notices[index % NoticeLog::capacity];
    const bool is_written = notice.number.load() == index + 1;
    const Seen seen{.time = notice.time.load(), .fingerprint = notice.fingerprint.load()};
    return is_written && count() - index <= NoticeLog::capacity ? seen : Seen{};
  }

  const NoticeLog* log_;
  std::uint64_t settled_ = 0;  // Notices that have been matched or given up.
};

}  // namespace tapeline::feeds
