#pragma once

#include <cstddef>
#include <vector>

#include <tapeline/core/dispatch.hpp>
#include <tapeline/pinning/stream.hpp>

namespace tapeline {

struct RegionOptions {
  std::size_t width = 1;
  /// The widest that Graph::resize() can make it, or 0 for `width`. A node is made for each of
  /// these channels, but is not opened and has no ring until its channel is used.
  std::size_t max_width = 0;
};

/// A handle on a parallel region or an extension point.
class Region {
 public:
  static constexpr std::size_t max_width = 1024;

  Region() = default;

 private:
  friend class Graph;
  Region(const void* graph, std::size_t index) noexcept : graph_(graph), index_(index) {}

  const void* graph_ = nullptr;
  std::size_t index_ = 0;
};

/// A stream for each channel of a region, up to its `max_width`.
template <class T>
using Channels = std::vector<Stream<T>>;

template <class T>
struct RegionInput {
  Stream<T> stream;
  Dispatch<T> dispatch{};
};

}  // namespace tapeline
