#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tapeline {

/// What a thread does when none of its nodes has work.
enum class Idle : std::uint8_t {
  spin,     ///< Polls again at once. Least delay and no system call; uses a whole core.
  backoff,  ///< Yields its core for a while, then sleeps. Suits files.
  sleep,    ///< Sleeps until a node's deadline or descriptor, or for at most `max_sleep`.
};

/// Where one node runs. The defaults leave it to automatic fusion and placement.
struct NodeOptions {
  /// It may block, as a disk, database or terminal does. It gets an unpinned thread that sleeps
  /// when idle, and has a core left free for it only if it is also `heavy`.
  bool cold = false;
  /// It does much work for each record, such as parsing or formatting, so a spare core helps it.
  bool heavy = false;
  /// Pins it to this CPU, numbered as the OS does. Nodes that name one CPU share a thread.
  std::optional<unsigned> cpu{};
  /// Slots in each edge into this node. The default is 1,024 within a thread and 16,384 between
  /// threads. A merge takes MergeOptions::capacity instead, and a source has no such edge.
  std::optional<std::size_t> capacity{};
};

[[nodiscard]] inline std::chrono::nanoseconds steady_now() noexcept {
  return std::chrono::steady_clock::now().time_since_epoch();
}

struct RunOptions {
  /// The CPUs to use, numbered as the OS does. Empty means all that the caller is allowed.
  std::vector<unsigned> cpus{};
  /// `spin` becomes `backoff` when there are more threads than CPUs.
  Idle idle = Idle::backoff;
  /// Once this is true the sources are ended, and what they have emitted drains to the sinks.
  /// A signal handler may set it.
  const std::atomic<bool>* stop = nullptr;
  /// The longest that a sleeping thread takes to notice a record from another thread, or `stop`.
  std::chrono::nanoseconds max_sleep = std::chrono::milliseconds(1);
  /// The `now` of every poll. Each thread reads it once a step.
  std::chrono::nanoseconds (*clock)() noexcept = steady_now;
};

}  // namespace tapeline
