#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include <tapeline/pinning/detail/assembly.hpp>
#include <tapeline/pinning/detail/resize_rules.hpp>

#include "pinning/src/deadlock.hpp"

namespace tapeline::detail {
namespace {

// A merge's batches cost work for every port, so a wide one needs room for longer batches.
std::size_t fused_capacity(const NodeShape& writer, RingSizes sizes) {
  const std::size_t ports = writer.kind == NodeKind::merge ? writer.inputs.size() : 1;
  return sizes.fused * std::min<std::size_t>((ports + 127) / 128, 4);
}

// The channels of a wide region each carry a small share, so together they need no more room.
std::size_t crossing_capacity(const GraphShape& shape, const EdgeShape& edge, RingSizes sizes) {
  const std::size_t width = edge.channel ? shape.nodes[edge.route.split].split.width : 1;
  return std::max(sizes.crossing / std::bit_ceil((width + 7) / 8),
                  std::min(sizes.fused, sizes.crossing));
}

std::string spillway_is_full(const NodeShape& writer, const NodeShape& reader, std::size_t bytes) {
  return "'" + reader.name + "' has set aside " + std::to_string(bytes >> 20U) +
         " MiB of records from '" + writer.name +
         "' while it waits for another input from the same source, which sends nothing. Put a "
         "heartbeat before the stream is split, or give the merge a max_hold.";
}

/// Whether a node or an edge is in a channel of `split`.
bool is_behind(const auto& part, std::size_t split) {
  return part.channel && part.route.split == split;
}

bool rejoins(const NodeShape& node, std::size_t split) {
  return node.kind == NodeKind::rejoin && node.route.split == split;
}

}  // namespace

Assembly::Assembly(Blueprint& blueprint, const Arrangement& arrangement, RingSizes sizes)
    : blueprint_(&blueprint), sizes_(sizes) {
  blueprint.seal();
  const GraphShape& shape = blueprint.shape();
  before_a_merge_ = nodes_before_a_merge(shape);
  can_deadlock_ = edges_that_can_deadlock(shape);
  opened_.resize(shape.nodes.size());
  seats_.resize(shape.nodes.size());

  const ActiveShape active = active_part(shape);
  take_seats(active, arrangement);
  for (std::size_t edge = 0; edge < shape.edges.size(); ++edge) {
    allocate(edge);
  }
  for (const std::size_t node : active.nodes) {
    open(node);
  }
  make_elements(active, arrangement.fusion);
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
    if (node.kind == NodeKind::copy || node.kind == NodeKind::split) {
      total.in += blueprint_->counters().value(node.name, "copies");
    }
    total.in += node.kind == NodeKind::source ? own.in : 0;
    total.out += node.kind == NodeKind::sink ? own.out : 0;
    total.filtered += own.filtered;
    total.rejected += own.rejected;
    total.dropped += own.dropped;
  }
  return total;
}

void Assembly::pause(std::size_t region) {
  for (const std::size_t split : splits_of(region)) {
    blueprint_->split(split).pause();
  }
}

bool Assembly::has_drained(std::size_t region) const {
  const GraphShape& shape = blueprint_->shape();
  for (const std::size_t split : splits_of(region)) {
    for (std::size_t index = split; index < shape.nodes.size(); ++index) {
      const NodeShape& node = shape.nodes[index];
      const bool is_sink_in_use =
          node.kind == NodeKind::sink && is_behind(node, split) && is_in_use(shape, node);
      if ((is_sink_in_use || rejoins(node, split)) && !blueprint_->runner(index).drained()) {
        return false;
      }
    }
  }
  return true;
}

bool Assembly::resize(std::size_t region, std::size_t width,
                      const std::function<Arrangement(const GraphShape&)>& arrange) {
  const GraphShape& shape = blueprint_->shape();
  const std::size_t old_width = shape.regions[region].width;
  const std::vector<std::size_t> splits = splits_of(region);
  for (const std::size_t split : splits) {
    blueprint_->set_width(split, width);
  }
  const ActiveShape active = active_part(shape);
  const Arrangement arrangement = arrange(active.shape);
  take_seats(active, arrangement);
  for (const std::size_t split : splits) {
    rebuild_channels(split);
    move_keyed_state(split, old_width);
  }
  make_elements(active, arrangement.fusion);
  return !splits.empty();
}

// One that has ended is left as it is: its channels may still be finishing.
std::vector<std::size_t> Assembly::splits_of(std::size_t region) const {
  const GraphShape& shape = blueprint_->shape();
  std::vector<std::size_t> splits;
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const NodeShape& node = shape.nodes[index];
    if (node.kind == NodeKind::split && node.split.region == region &&
        !blueprint_->split(index).ended()) {
      splits.push_back(index);
    }
  }
  return splits;
}

void Assembly::take_seats(const ActiveShape& active, const Arrangement& arrangement) {
  for (std::size_t node = 0; node < active.nodes.size(); ++node) {
    Seat& seat = seats_[active.nodes[node]];
    seat.element = arrangement.fusion.element_of[node];
    if (!arrangement.memory.empty()) {
      seat.memory = arrangement.memory[seat.element];
    }
  }
}

void Assembly::allocate(std::size_t index) {
  const GraphShape& shape = blueprint_->shape();
  const EdgeShape& edge = shape.edges[index];
  AnyEdge& rings = blueprint_->edge(index);
  if (!is_in_use(shape, edge)) {
    rings.release();
    return;
  }
  const NodeShape& writer = shape.nodes[edge.from];
  const NodeShape& reader = shape.nodes[edge.to];
  const Seat& seat = seats_[edge.to];
  const bool fused = seats_[edge.from].element == seat.element;
  rings.allocate(reader.options.capacity.value_or(fused ? fused_capacity(writer, sizes_)
                                                        : crossing_capacity(shape, edge, sizes_)),
                 seat.memory);
  if (can_deadlock_[index]) {
    rings.add_spillway({DeadlockWatch(*blueprint_, index), sizes_.spillway_bytes,
                        spillway_is_full(writer, reader, sizes_.spillway_bytes)},
                       reader.options.capacity.value_or(sizes_.fused), seat.memory);
    rings.spillway->open({.name = reader.name, .counters = &blueprint_->counters()}, {});
  }
}

void Assembly::open(std::size_t node) {
  const NodeShape& shape = blueprint_->shape().nodes[node];
  blueprint_->runner(node).open(
      {.name = shape.name, .counters = &blueprint_->counters(), .memory = seats_[node].memory},
      {.carries_backlog = before_a_merge_[node], .in_channel = shape.channel.has_value()});
  opened_[node] = true;
}

void Assembly::rebuild_channels(std::size_t split) {
  const GraphShape& shape = blueprint_->shape();
  for (std::size_t edge = 0; edge < shape.edges.size(); ++edge) {
    if (is_behind(shape.edges[edge], split)) {
      allocate(edge);
    }
  }
  for (std::size_t index = split; index < shape.nodes.size(); ++index) {
    const NodeShape& node = shape.nodes[index];
    if (index != split && !is_behind(node, split) && !rejoins(node, split)) {
      continue;
    }
    if (!is_in_use(shape, node)) {
      blueprint_->runner(index).retire(blueprint_->split(split));
    } else if (opened_[index]) {
      blueprint_->runner(index).reconnect();
    } else {
      open(index);
    }
  }
}

void Assembly::move_keyed_state(std::size_t split, std::size_t old_width) {
  const GraphShape& shape = blueprint_->shape();
  for (std::size_t index = split; index < shape.nodes.size(); ++index) {
    const NodeShape& node = shape.nodes[index];
    if (!node.keyed || !is_behind(node, split) || node.channel->number >= old_width) {
      continue;
    }
    std::vector<Node*> successors(shape.nodes[split].split.width);
    for (std::size_t channel = 0; channel < successors.size(); ++channel) {
      successors[channel] = blueprint_->runner(replica_of(shape, node, channel).value()).node();
    }
    blueprint_->runner(index).hand_over(successors, blueprint_->split(split),
                                        node.route.keyed_input.value());
  }
}

// Tells each source with doorbells that this node reads how it is read.
void Assembly::introduce_sources(std::size_t node) {
  const GraphShape& shape = blueprint_->shape();
  const NodeShape& reader = shape.nodes[node];
  for (std::uint32_t port = 0; port < reader.inputs.size(); ++port) {
    const std::size_t edge = reader.inputs[port];
    const std::size_t from = shape.edges[edge].from;
    Runner& source = blueprint_->runner(from);
    if (source.doorbells().empty() || shape.edges[edge].error_port) {
      continue;
    }
    const bool is_fused_merge = reader.kind == NodeKind::merge && !can_deadlock_[edge] &&
                                seats_[from].element == seats_[node].element;
    ChangedPorts* const changes = blueprint_->runner(node).changed_ports();
    if (changes != nullptr) {
      changes->set_announced(port, is_fused_merge);
    }
    source.set_reader({!before_a_merge_[from] || (is_fused_merge && !before_a_merge_[node]),
                       is_fused_merge ? changes : nullptr, port});
  }
}

void Assembly::make_elements(const ActiveShape& active, const Fusion& fusion) {
  const GraphShape& shape = blueprint_->shape();
  const auto enlist = [](std::vector<Runner*>& runners, Runner* runner, bool carries_backlog) {
    if (runner != nullptr && !runner->finished()) {
      runners.push_back(runner);
      if (carries_backlog) {
        runner->doubt_backlog();
      }
    }
  };
  elements_.clear();
  elements_.reserve(fusion.elements.size() + 1);
  for (const ElementShape& element : fusion.elements) {
    std::vector<Runner*> sources;
    std::vector<Runner*> others;
    bool is_fed = false;
    for (const std::size_t active_index : element.nodes) {
      const std::size_t node = active.nodes[active_index];
      for (const std::size_t input : shape.nodes[node].inputs) {
        enlist(others, blueprint_->edge(input).spillway.get(), true);
        is_fed = is_fed || seats_[shape.edges[input].from].element != seats_[node].element;
      }
      introduce_sources(node);
      enlist(shape.nodes[node].kind == NodeKind::source ? sources : others,
             &blueprint_->runner(node), before_a_merge_[node]);
    }
    elements_.emplace_back(std::move(sources), std::move(others), is_fed);
  }

  std::vector<Runner*> retired;
  for (std::size_t index = 0; index < shape.nodes.size(); ++index) {
    const NodeShape& node = shape.nodes[index];
    if (opened_[index] && node.kind == NodeKind::sink && !is_in_use(shape, node)) {
      enlist(retired, &blueprint_->runner(index), false);
    }
  }
  if (!retired.empty()) {
    elements_.emplace_back(std::vector<Runner*>(), std::move(retired));
  }
}

}  // namespace tapeline::detail
