#pragma once

// The end of a merge's graph: what stands between its records and its outputs.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <tapeline/core/operators/drop_when_full.hpp>

#include "engine/inputs/pipeline.hpp"

namespace tapeline::job {

/// An output of a live run can stall for this many records, at 64 bytes each, unnoticed.
inline constexpr std::size_t deep_ring = std::size_t{1} << 18U;

template <class T>
Stream<T> add_pacer(Graph& graph, Stream<T> records, feeds::PaceSetup setup,
                    std::function<std::optional<std::int64_t>(const T&)> time_of) {
  return graph.add(
      "pacer",
      std::make_unique<feeds::Pacer<T, decltype(time_of)>>(std::move(setup), std::move(time_of)),
      records);
}

/// The outputs that may drop have a ring and a thread apart from those that are waited for.
template <class T>
void add_sinks(Graph& graph, Stream<T> records, const Pipeline::Ends& ends,
               const NodeOptions& options,
               const std::function<std::unique_ptr<Sink<T>>(Outputs&)>& make_sink) {
  Stream<T> lossy = records;
  if (ends.has_both_kinds()) {
    const auto copies = graph.copy("outputs", records, 2);
    records = copies[0];
    lossy = copies[1];
  }
  if (ends.lossy == nullptr || ends.has_both_kinds()) {
    graph.sink(std::string(output_node), make_sink(*ends.outputs), records, options);
  }
  if (ends.lossy != nullptr) {
    graph.sink(std::string(ends.has_both_kinds() ? lossy_output_node : output_node),
               make_sink(*ends.lossy),
               graph.add("drop", std::make_unique<DropWhenFull<T>>(), lossy), options);
  }
}

}  // namespace tapeline::job
