#pragma once

#include <cstddef>
#include <functional>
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
  /// The most that one Spillway may hold before it stops the run.
  std::size_t spillway_bytes = std::size_t{1} << 30U;
};

/// Where the nodes of a graph's active_part() go.
struct Arrangement {
  Fusion fusion;
  /// A resource for each element, which must outlive the graph. If empty, all use the default one.
  std::vector<std::pmr::memory_resource*> memory{};
};

/// A graph that is ready to be stepped: its rings made, its nodes opened and put into elements.
///
///     Blueprint& blueprint = blueprint_of(graph);
///     Assembly assembly(blueprint, {fuse_one_per_node(blueprint.shape())}, {1, 1});
///     while (!assembly.done()) { assembly.elements()[pick()].step(now); }
class Assembly {
 public:
  /// The graph must outlive this, and cannot be run or assembled again.
  Assembly(Blueprint& blueprint, const Arrangement& arrangement, RingSizes sizes = {});

  /// In the order of Fusion::elements. If a resize has put sinks out of use, one more holds them.
  [[nodiscard]] std::span<Element> elements() noexcept { return elements_; }
  [[nodiscard]] bool done() const noexcept;
  /// The whole graph's, as in RunReport.
  [[nodiscard]] Ledger ledger() const;

  /// A resize takes three calls. The first two may come while other threads step the elements.
  void pause(std::size_t region);
  [[nodiscard]] bool has_drained(std::size_t region) const;
  /// Makes new elements, which no thread may be stepping. Returns false if the region had ended.
  bool resize(std::size_t region, std::size_t width,
              const std::function<Arrangement(const GraphShape&)>& arrange);

 private:
  /// A node's place in an arrangement.
  struct Seat {
    std::size_t element = 0;
    std::pmr::memory_resource* memory = std::pmr::get_default_resource();
  };

  [[nodiscard]] std::vector<std::size_t> splits_of(std::size_t region) const;
  void take_seats(const ActiveShape& active, const Arrangement& arrangement);
  void allocate(std::size_t index);
  void open(std::size_t node);
  void rebuild_channels(std::size_t split);
  void move_keyed_state(std::size_t split, std::size_t old_width);
  void introduce_sources(std::size_t node);
  void make_elements(const ActiveShape& active, const Fusion& fusion);

  Blueprint* blueprint_;
  RingSizes sizes_;
  // These are by index in the whole graph.
  std::vector<bool> before_a_merge_;
  std::vector<bool> can_deadlock_;
  std::vector<bool> opened_;
  std::vector<Seat> seats_;
  std::vector<Element> elements_;
};

}  // namespace tapeline::detail
