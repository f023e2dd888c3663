#pragma once

namespace tapeline {

namespace detail {
template <class T>
struct Edge;
}

/// A handle on one output of a node. Exactly one other node must consume it.
template <class T>
class Stream {
 public:
  Stream() = default;

 private:
  friend class Graph;
  explicit Stream(detail::Edge<T>* edge) noexcept : edge_(edge) {}

  detail::Edge<T>* edge_ = nullptr;
};

}  // namespace tapeline
