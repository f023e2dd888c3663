#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <utility>

#include "topology.hpp"

namespace tapeline::detail {

/// Memory on one NUMA node, faulted in when it is allocated so that no record pays for a first
/// touch. Blocks smaller than a page come from the heap, since they live in a cache anyway.
///
/// Threads: any.
class NumaMemory final : public std::pmr::memory_resource {
 public:
  /// Without a node, the OS chooses.
  NumaMemory(std::shared_ptr<const Topology> topology, std::optional<unsigned> numa_node) noexcept
      : topology_(std::move(topology)), numa_node_(numa_node) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::shared_ptr<const Topology> topology_;
  std::optional<unsigned> numa_node_;
};

}  // namespace tapeline::detail
