#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tapeline {

/// One hardware thread. Equal `core`, `l3` or `package` numbers mean that it is shared.
struct Cpu {
  /// As the OS numbers it.
  unsigned id = 0;
  unsigned core = 0;
  unsigned l3 = 0;
  /// As the OS numbers it.
  unsigned numa_node = 0;
  unsigned package = 0;
  /// The kernel schedules nothing else on it.
  bool isolated = false;
};

/// The CPUs that a run may use, as plain data.
struct Machine {
  /// Ascending by id, and never empty.
  std::vector<Cpu> cpus;
  /// Where the scheduler put the caller. Ties go to it, so two runs at once do not both take CPU 0.
  std::optional<unsigned> current_cpu{};
  /// The NUMA node of each network interface whose node is known.
  std::map<std::string, unsigned> interfaces{};

  [[nodiscard]] std::size_t cores() const;
  [[nodiscard]] std::vector<unsigned> cpu_ids() const;
  /// Throws CpuError if there is no such CPU here. `wanted_by` is a node's name, or empty.
  [[nodiscard]] const Cpu& cpu(unsigned id, const std::string& wanted_by = {}) const;
  /// With only these CPUs, or as it is if there are none. Throws CpuError like cpu().
  [[nodiscard]] Machine restricted_to(const std::vector<unsigned>& ids) const;
};

/// The CPUs that the calling thread is allowed.
[[nodiscard]] Machine this_machine();

/// The machine in a file that `lstopo --of xml` wrote, or an imaginary one in hwloc's notation,
/// such as "pack:2 l3:2 core:4 pu:2". Throws std::invalid_argument.
[[nodiscard]] Machine other_machine(const std::string& description);

/// Ascending ids in the kernel's notation, such as "0-3,8".
[[nodiscard]] std::string format_cpu_list(const std::vector<unsigned>& ids);

}  // namespace tapeline
