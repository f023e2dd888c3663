#include <algorithm>
#include <utility>

#include <tapeline/pinning/detail/assembly.hpp>

namespace tapeline::detail {
namespace {

// A merge's batches cost work for every port, so a wide one needs room for longer batches.
std::size_t fused_capacity(const NodeShape& writer, RingSizes sizes) {
  const std::size_t ports = writer.kind == NodeKind::merge ? writer.inputs.size() : 1;
  return sizes.fused * std::min<std::size_t>((ports + 127) / 128, 4);
}

}  // namespace

Assembly::Assembly(Blueprint& blueprint, const Fusion& fusion, RingSizes sizes,
                   std::span<std::pmr::memory_resource* const> memory)
    : blueprint_(&blueprint) {
  blueprint.seal();
  const GraphShape& shape = blueprint.shape();
  const auto memory_of = [&](std::size_t node) {
    return memory.empty() ? std::pmr::get_default_resource() : memory[fusion.element_of[node]];
  };

  for (std::size_t index = 0; index < shape.edges.size(); ++index) {
    const EdgeShape& edge = shape.edges[index];
    const bool fused = fusion.element_of[edge.from] == fusion.element_of[edge.to];
    const std::size_t capacity = shape.nodes[edge.to].options.capacity.value_or(
        fused ? fused_capacity(shape.nodes[edge.from], sizes) : sizes.crossing);
    blueprint.edge(index).allocate(capacity, memory_of(edge.to));
  }

  const std::vector<bool> before_a_merge = nodes_before_a_merge(shape);
  for (std::size_t node = 0; node < shape.nodes.size(); ++node) {
    blueprint.runner(node).open({.name = shape.nodes[node].name,
                                 .counters = &blueprint.counters(),
                                 .memory = memory_of(node)},
                                {.carries_backlog = before_a_merge[node]});
  }

  elements_.reserve(fusion.elements.size());
  for (const ElementShape& element : fusion.elements) {
    std::vector<Runner*> sources;
    std::vector<Runner*> others;
    for (const std::size_t node : element.nodes) {
      const bool is_source = shape.nodes[node].kind == NodeKind::source;
      (is_source ? sources : others).push_back(&blueprint.runner(node));
    }
    elements_.emplace_back(std::move(sources), std::move(others));
  }
}

bool Assembly::done() const noexcept { return std::ranges::all_of(elements_, &Element::done); }

Ledger Assembly::ledger() const {
  const GraphShape& shape = blueprint_->shape();
  const std::vector<bool> behind_error_ports = nodes_behind_error_ports(shape);
  Ledger total;
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    if (behind_error_ports[index]) {
      continue;
    }
    const NodeShape& node = shape.nodes[index];
    const Ledger own = blueprint_->counters().ledger(node.name);
    total.in += node.kind == NodeKind::source ? own.in : 0;
    total.out += node.kind == NodeKind::sink ? own.out : 0;
    total.filtered += own.filtered;
    total.rejected += own.rejected;
    total.dropped += own.dropped;
  }
  return total;
}

}  // namespace tapeline::detail
