#pragma once

// A node with several inputs may wait for one while another is full. If both come from a common
// source, the full one can keep that source from ever sending what is awaited.

#include <cstddef>
#include <vector>

#include <tapeline/pinning/detail/blueprint.hpp>

namespace tapeline::detail {

/// For each edge, whether it could be that full input.
[[nodiscard]] std::vector<bool> edges_that_can_deadlock(const GraphShape& shape);

/// Says whether one such edge is deadlocked now, by following who waits for whom. It looks only at
/// how full the rings are, so a node need not report anything. While nodes move it may say so
/// wrongly, which costs a ring's worth of memory for a moment.
///
/// Threads: that of the edge's reader. It does not allocate.
class DeadlockWatch {
 public:
  DeadlockWatch(Blueprint& blueprint, std::size_t edge);

  bool operator()();

 private:
  /// Queues those that `node` waits for, and returns whether the watched edge is among its reasons.
  bool visit(std::size_t index);
  /// Calls `take` with each output of `node` that holds it up, and returns whether there was one.
  bool for_each_full_output(const NodeShape& node, const auto& take);
  void queue(std::size_t node);

  Blueprint* blueprint_;
  std::size_t edge_;
  std::vector<std::size_t> found_;
  std::size_t found_count_ = 0;
  std::vector<bool> is_found_;
};

}  // namespace tapeline::detail
