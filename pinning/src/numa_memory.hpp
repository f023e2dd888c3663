#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "pinning/src/topology.hpp"

namespace tapeline::detail {

/// Memory on one NUMA node, in transparent huge pages where the kernel gives them. It is faulted in
/// when it is allocated, so that no record pays for a first touch. A freed block is kept for the
/// next of its size, as a resize wants. Blocks smaller than a page come from the heap.
///
/// Threads: any.
class NumaMemory final : public std::pmr::memory_resource {
 public:
  /// Without a node, the OS chooses.
  NumaMemory(std::shared_ptr<const Topology> topology, std::optional<unsigned> numa_node) noexcept
      : topology_(std::move(topology)), numa_node_(numa_node) {}
  NumaMemory(const NumaMemory&) = delete;
  NumaMemory& operator=(const NumaMemory&) = delete;
  ~NumaMemory() override;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }
  void map_more(std::size_t at_least);

  std::shared_ptr<const Topology> topology_;
  std::optional<unsigned> numa_node_;
  std::mutex mutex_;
  std::vector<std::span<std::byte>> mappings_;
  std::span<std::byte> unused_;
  std::multimap<std::size_t, void*> freed_;  // By size.
};

}  // namespace tapeline::detail
