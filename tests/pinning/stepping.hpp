#pragma once

// Running a graph with no thread and no clock.

#include <chrono>
#include <cstddef>
#include <string>

#include <tapeline/pinning/detail/assembly.hpp>
#include <tapeline/pinning/graph.hpp>

namespace tapeline::test {

inline detail::Assembly one_per_node(Graph& graph, detail::RingSizes sizes = {}) {
  detail::Blueprint& blueprint = detail::blueprint_of(graph);
  return {
      blueprint, {detail::fuse_one_per_node(detail::active_part(blueprint.shape()).shape)}, sizes};
}

inline detail::Assembly all_in_one(Graph& graph, detail::RingSizes sizes = {}) {
  detail::Blueprint& blueprint = detail::blueprint_of(graph);
  return {blueprint, {detail::fuse(detail::active_part(blueprint.shape()).shape, {}, 1)}, sizes};
}

/// Steps every element in turn until none has work. It takes a few such rounds to be sure, because
/// a merge that absorbs a mark or a skip makes room without reporting work.
inline void settle(detail::Assembly& assembly, std::chrono::nanoseconds now = {}) {
  for (int quiet_rounds = 0; quiet_rounds < 4;) {
    std::size_t work = 0;
    for (detail::Element& element : assembly.elements()) {
      work += element.step(now).work;
    }
    quiet_rounds = work == 0 ? quiet_rounds + 1 : 0;
  }
}

/// The channels of a new region that has the name of its split.
template <class T>
Channels<T> round_robin(Graph& graph, const std::string& name, Stream<T> input, std::size_t width) {
  return graph.dispatch(name, graph.region(name, {width}), input, Dispatch<T>::round_robin());
}

inline std::string numbered(std::string name, std::size_t number) {
  return name.append("[").append(std::to_string(number)).append("]");
}

}  // namespace tapeline::test
