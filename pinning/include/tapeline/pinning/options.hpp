#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline {

struct RunReport;

/// What a thread does when none of its nodes has work.
enum class Idle : std::uint8_t {
  spin,     ///< Polls again at once. Least delay and no system call; uses a whole core.
  backoff,  ///< Yields its core for a while, then sleeps. Suits files.
  sleep,    ///< Sleeps until a node's deadline or descriptor, or for at most `max_sleep`.
};

/// Tags that stand for others: one for each channel of a region, and one for each operator of a
/// region across its channels.
inline constexpr std::string_view by_channel = "byChannel()";
inline constexpr std::string_view by_replica = "byReplica()";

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
  /// Nodes with the same tag share a thread.
  std::vector<std::string> colocate{};
  /// Nodes with the same tag never share a thread.
  std::vector<std::string> exlocate{};
  /// It has a thread to itself.
  bool isolate = false;
  /// The name of the node that it is a helper of. It runs on that node's thread whatever the
  /// constraints say, and a plan does not count it as an operator.
  std::string part_of{};
  bool is_listed = false;  ///< A ThreadReport names it, though it is a part.
  /// The network interface that it reads or writes, whose NUMA node it then prefers.
  std::string interface{};
  /// Shown in a plan's graph.
  std::string description{};
};

enum class FusionScheme : std::uint8_t {
  automatic,  ///< As many threads as help on the allowed CPUs.
  manual,     ///< As near to FusionOptions::elements as the constraints allow.
  legacy,     ///< One for each operator, whatever the FusionType.
};

/// How the channels of parallel regions bear on fusion.
enum class FusionType : std::uint8_t {
  no_channel_influence,
  /// A channel's operators share a thread only with each other.
  channel_isolation,
  /// They may share one with operators outside the region, but not with another channel's.
  channel_exlocation,
};

/// The constraints in NodeOptions always win over these.
struct FusionOptions {
  FusionScheme scheme = FusionScheme::automatic;
  FusionType type = FusionType::no_channel_influence;
  std::size_t elements = 1;  ///< For the manual scheme.
};

[[nodiscard]] inline std::chrono::nanoseconds steady_now() noexcept {
  return std::chrono::steady_clock::now().time_since_epoch();
}

struct RunOptions {
  /// The CPUs to use, numbered as the OS does. Empty means all that the caller is allowed.
  std::vector<unsigned> cpus{};
  /// If false, the OS moves threads among those CPUs. Runs that share a host may
  /// otherwise choose the same cores.
  bool pin = true;
  /// `spin` becomes `backoff` when there are more threads than CPUs.
  Idle idle = Idle::backoff;
  FusionOptions fusion{};
  /// Once this is true the sources are ended, and what they have emitted drains to the sinks.
  /// A signal handler may set it.
  const std::atomic<bool>* stop = nullptr;
  /// The longest that a sleeping thread takes to notice a record from another thread, or `stop`.
  std::chrono::nanoseconds max_sleep = std::chrono::milliseconds(1);
  /// The `now` of every poll. Each thread reads it once a step.
  std::chrono::nanoseconds (*clock)() noexcept = steady_now;
  /// Called on run()'s own thread once every thread is in its place, and again after each resize,
  /// with a report that has the threads and the notes so far.
  std::function<void(const RunReport&)> on_start{};
};

}  // namespace tapeline
