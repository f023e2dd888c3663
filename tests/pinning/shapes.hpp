#pragma once

// Graph shapes written directly, for the planning that never sees a node.

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline::test {

class ShapeBuilder {
 public:
  using Kind = detail::NodeKind;

  /// Returns the new node, for later nodes to name as an input.
  std::size_t add(std::string name, Kind kind, const std::vector<std::size_t>& inputs = {},
                  const NodeOptions& options = {}) {
    const std::size_t index = shape.nodes.size();
    shape.nodes.push_back({std::move(name), kind, options});
    for (const std::size_t from : inputs) {
      detail::NodeShape& writer = shape.nodes[from];
      const auto channel = writer.kind == Kind::split
                               ? detail::ChannelId{from, writer.outputs.size()}
                               : writer.channel;
      writer.outputs.push_back(shape.edges.size());
      shape.nodes[index].inputs.push_back(shape.edges.size());
      shape.edges.push_back({.from = from, .to = index, .channel = channel});
      if (kind != Kind::rejoin) {
        shape.nodes[index].channel = channel;
      }
    }
    return index;
  }

  /// Sources named a, b, ... and their merge.
  std::size_t add_merge_of(std::size_t sources, const NodeOptions& source_options = {},
                           const NodeOptions& merge_options = {}) {
    std::vector<std::size_t> inputs;
    for (std::size_t index = 0; index < sources; ++index) {
      const std::string name(1, static_cast<char>('a' + index));
      inputs.push_back(add(name, Kind::source, {}, source_options));
    }
    return add("merge", Kind::merge, inputs, merge_options);
  }

  detail::GraphShape shape;
};

}  // namespace tapeline::test
