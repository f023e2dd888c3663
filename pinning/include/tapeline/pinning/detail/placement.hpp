#pragma once

// Placement decides which CPU each element runs on. It is a pure function of plain data.

#include <optional>
#include <string>
#include <vector>

#include <tapeline/pinning/detail/fusion.hpp>
#include <tapeline/pinning/detail/shape.hpp>
#include <tapeline/pinning/machine.hpp>

namespace tapeline::detail {

struct Placement {
  /// For each element; empty for one that is cold, or for which no CPU was left.
  std::vector<std::optional<Cpu>> cpus;
  /// Where unpinned elements run: the CPUs that nothing is pinned to, or all if there are none.
  std::vector<unsigned> shared_cpus;
  /// Elements that are not cold must share a CPU, so none may spin.
  bool oversubscribed = false;
  std::vector<std::string> notes;
};

/// Gives each element that is not cold a CPU. In order of importance: the one it names, a physical
/// core of its own, its NIC's node, nearness to the elements it talks to, and a CPU that is
/// isolated. Throws CpuError if an element names a CPU that `machine` does not have.
[[nodiscard]] Placement place(const GraphShape& shape, const Fusion& fusion,
                              const Machine& machine);

}  // namespace tapeline::detail
