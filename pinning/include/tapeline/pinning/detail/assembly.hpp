#pragma once

#include <cstddef>
#include <memory_resource>
#include <span>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/pinning/detail/blueprint.hpp>
#include <tapeline/pinning/detail/element.hpp>
#include <tapeline/pinning/detail/fusion.hpp>

namespace tapeline::detail {

/// Slots in an edge whose reader names no capacity.
struct RingSizes {
  /// Within an element: drained in the step that fills it, so it never leaves the core's cache.
  /// The edge out of a merge of over 128 ports gets up to four times this.
  std::size_t fused = 1024;
  /// Between elements: deep enough to cover a reader's short sleep or a slow write.
  std::size_t crossing = 16'384;
};

/// A graph that is ready to be stepped: its rings made, its nodes opened and put into elements.
///
///     Blueprint& blueprint = blueprint_of(graph);
///     Assembly assembly(blueprint, fuse_one_per_node(blueprint.shape()), {1, 1});
///     while (!assembly.done()) { assembly.elements()[pick()].step(now); }
class Assembly {
 public:
  /// `memory` has a resource for each element, which must outlive the graph; left empty, all use
  /// the default one. The graph must outlive this, and cannot be run or assembled again.
  Assembly(Blueprint& blueprint, const Fusion& fusion, RingSizes sizes = {},
           std::span<std::pmr::memory_resource* const> memory = {});

  /// In the order of Fusion::elements.
  [[nodiscard]] std::span<Element> elements() noexcept { return elements_; }
  [[nodiscard]] bool done() const noexcept;
  /// The whole graph's, as in RunReport.
  [[nodiscard]] Ledger ledger() const;

 private:
  Blueprint* blueprint_;
  std::vector<Element> elements_;
};

}  // namespace tapeline::detail
