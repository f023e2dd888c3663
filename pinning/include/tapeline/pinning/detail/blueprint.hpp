#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <string>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/pinning/detail/edge.hpp>
#include <tapeline/pinning/detail/resize_requests.hpp>
#include <tapeline/pinning/detail/runners/runner.hpp>
#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline {
class Graph;
}

namespace tapeline::detail {

/// All that a Graph owns, with the record types erased. It refuses, with GraphError, whatever
/// would make its shape invalid. Runners and edges have the indices that they have in the shape.
class Blueprint {
 public:
  void add(NodeShape node, const std::vector<const AnyEdge*>& inputs,
           std::unique_ptr<Runner> runner, std::vector<std::unique_ptr<AnyEdge>> outputs);

  /// Returns its index.
  std::size_t add_region(RegionShape region);
  /// What to write between the brackets of the name of a node that reads `stream`.
  [[nodiscard]] std::string channel_label(const AnyEdge* stream, const std::string& user) const;
  void set_width(std::size_t split, std::size_t width) noexcept;

  /// Returns the error port of the node that writes `stream`, which is `port` if it had none.
  AnyEdge* add_error_port(const AnyEdge* stream, std::unique_ptr<AnyEdge> port);

  /// Refuses unless the graph can run now.
  void require_complete() const;
  /// From here on the graph can be neither changed nor run again.
  void seal();

  /// Keeps `memory` for longer than any node or ring.
  std::pmr::memory_resource* adopt(std::unique_ptr<std::pmr::memory_resource> memory);

  [[nodiscard]] const GraphShape& shape() const noexcept { return shape_; }
  [[nodiscard]] Runner& runner(std::size_t node) noexcept { return *runners_[node]; }
  [[nodiscard]] AnySplit& split(std::size_t node) noexcept {
    return dynamic_cast<AnySplit&>(*runners_[node]);
  }
  [[nodiscard]] AnyEdge& edge(std::size_t index) noexcept { return *edges_[index]; }
  [[nodiscard]] CounterRegistry& counters() noexcept { return counters_; }
  [[nodiscard]] ResizeRequests& resize_requests() noexcept { return resize_requests_; }

 private:
  void require_unsealed() const;
  [[nodiscard]] std::size_t index_of(const AnyEdge* stream, const std::string& user) const;
  void add_edge(std::unique_ptr<AnyEdge> edge, EdgeShape edge_shape);

  GraphShape shape_;
  std::set<std::string, std::less<>> names_;
  std::map<const AnyEdge*, std::size_t> edge_indices_;
  bool sealed_ = false;
  ResizeRequests resize_requests_;

  // Each of these may be used by the destructors of those below it.
  std::vector<std::unique_ptr<std::pmr::memory_resource>> memory_;
  CounterRegistry counters_;
  std::vector<std::unique_ptr<AnyEdge>> edges_;
  std::vector<std::unique_ptr<Runner>> runners_;
};

[[nodiscard]] Blueprint& blueprint_of(Graph& graph) noexcept;

}  // namespace tapeline::detail
