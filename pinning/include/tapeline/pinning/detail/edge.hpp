#pragma once

#include <cstddef>
#include <memory_resource>
#include <optional>
#include <vector>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/output.hpp>

namespace tapeline::detail {

/// An edge of any record type. Its ring is made last, when the plan has given it a size and a home.
class AnyEdge {
 public:
  AnyEdge() = default;
  AnyEdge(const AnyEdge&) = delete;
  AnyEdge& operator=(const AnyEdge&) = delete;
  virtual ~AnyEdge() = default;

  virtual void allocate(std::size_t capacity, std::pmr::memory_resource* memory) = 0;
};

template <class T>
struct Edge final : AnyEdge {
  void allocate(std::size_t capacity, std::pmr::memory_resource* memory) override {
    ring.emplace(capacity, memory);
  }

  std::optional<Ring<T>> ring;
  /// The error port of the node that writes this edge, if one was asked for.
  Edge<Rejected<T>>* errors = nullptr;
};

template <class T>
[[nodiscard]] std::vector<Ring<T>*> rings_of(const std::vector<Edge<T>*>& edges) {
  std::vector<Ring<T>*> rings;
  rings.reserve(edges.size());
  for (Edge<T>* edge : edges) {
    rings.push_back(&*edge->ring);
  }
  return rings;
}

}  // namespace tapeline::detail
