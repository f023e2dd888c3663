#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include <tapeline/pinning/machine.hpp>

struct hwloc_topology;

namespace tapeline::detail {

/// Ascending ids from the kernel's notation, such as "0-3,8". None from anything else.
[[nodiscard]] std::vector<unsigned> parse_cpu_list(const std::string& list);

/// Everything that is asked of hwloc. Any thread may call the const methods.
class Topology {
 public:
  /// Of this host.
  Topology();
  /// Of another, as other_machine() takes it. It can be described but not bound to.
  explicit Topology(const std::string& description);

  /// For this host, only the CPUs that the calling thread is allowed.
  [[nodiscard]] Machine describe() const;

  [[nodiscard]] std::error_code bind_this_thread(const std::vector<unsigned>& cpus) const;
  /// Empty if the OS says that the calling thread may run on several.
  [[nodiscard]] std::optional<unsigned> only_cpu_of_this_thread() const;

  /// For pages that have not been touched yet. It does nothing where the OS forbids it.
  void prefer_numa_node(const void* pages, std::size_t bytes, unsigned numa_node) const;

 private:
  struct Destroy {
    void operator()(hwloc_topology* topology) const noexcept;
  };
  hwloc_topology* start();

  std::unique_ptr<hwloc_topology, Destroy> topology_;
};

}  // namespace tapeline::detail
