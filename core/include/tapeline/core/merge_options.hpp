#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <vector>

namespace tapeline {

/// The limit of a poll that has none.
inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// When a record with key k may leave.
enum class Ties : std::uint8_t {
  /// Once lower-numbered ports are past k and higher-numbered ones have reached it. While no hold
  /// expires, the output is the same on every run.
  port,
  /// Once every port has reached k. Least delay, but equal keys leave in the order they came.
  arrival,
};

/// What becomes of a record that is late or has a bad time.
enum class Late : std::uint8_t {
  pass,    ///< It leaves as early as its port's order allows, flagged in its Origin.
  reject,  ///< It goes to the callback for rejected records.
  fail,    ///< poll() throws RecordError.
};

/// Fixed when a merger is made, which is also when all its memory is taken.
struct MergeOptions {
  /// 1 to 65,536.
  std::size_t ports = 2;
  /// Records and marks that each port's ring holds, at 64 bytes or more each.
  std::size_t capacity = 4096;
  Ties ties = Ties::port;
  /// How far a port's keys may step back and still be sorted, in the key's units. A record waits
  /// until its port is that far past it. Needs an integer or std::chrono key.
  std::int64_t reorder = 0;
  Late late = Late::pass;
  /// Records that windows and groups can keep in all. When it is full and the merge cannot move,
  /// the longest-waiting record leaves early and is counted as forced.
  std::size_t buffer = 65'536;
  /// The longest a record waits for other ports or for its window. Records that it overtakes are
  /// late. A Merger with a hold looks at one slot of every port in each poll.
  std::optional<std::chrono::nanoseconds> max_hold{};
  /// How far a key, in nanoseconds, may be past its receive time and still raise a watermark.
  /// Needs the merger's receive-time argument.
  std::optional<std::chrono::nanoseconds> max_ahead{};
  /// A window for each port, in place of `reorder`.
  std::vector<std::int64_t> port_reorder{};
  /// The most distinct groups that a GroupedMerger will see, at about 130 bytes each.
  std::size_t groups = 16'384;
  /// In a graph: whether it passes its watermark on while it waits. Where those marks fall depends
  /// on timing, which decides what a later node takes for late.
  bool marks = true;
  /// Must outlive the merger.
  std::pmr::memory_resource* memory = std::pmr::get_default_resource();

  /// Makes the hold a learned one, with `max_hold` as its cap: a record leaves once every quiet
  /// port would by now have delivered anything earlier. This is the share of records that may be
  /// late, such as 0.0001. Needs a key that is a time and the receive time. Not for a
  /// GroupedMerger.
  std::optional<double> late_target{};
};

}  // namespace tapeline
