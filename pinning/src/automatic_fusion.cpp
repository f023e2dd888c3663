// A hand-off between cores costs more than a light node does, so every node starts in one element,
// the trunk. Cold nodes and nodes that name a CPU leave it first. The cores that remain go to the
// parts that can use them. Constraints then part what must be parted.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "pinning/src/schemes.hpp"

namespace tapeline::detail {
namespace {

/// Nodes that leave the trunk together or not at all.
using Part = std::vector<std::size_t>;

/// Parts that do like work, and the cores they were given.
struct Stage {
  std::vector<Part> parts;
  std::size_t cores = 0;
};

class AutomaticFusion {
 public:
  AutomaticFusion(const GraphShape& shape, std::size_t cores)
      : shape_(shape),
        before_a_merge_(nodes_before_a_merge(shape)),
        hosts_(hosts_of(shape)),
        labels_(shape.nodes.size(), trunk),
        claimed_(shape.nodes.size()) {
    for (std::size_t index = 0; index < size(); ++index) {
      claimed_[index] = is_helper(index);
    }
    separate_cold_nodes();
    std::size_t spare = separate_pinned_nodes(cores);
    const auto busy_writers = std::ranges::count_if(
        shape.nodes, [](const NodeShape& node) { return node.options.cold && node.options.heavy; });
    spare -= std::min(spare, static_cast<std::size_t>(busy_writers));

    // Braces evaluate in order, so an earlier stage has the first claim on a node.
    std::array stages{Stage{feeds(/*heavy=*/true)}, Stage{channels()}, Stage{heavy_nodes()}};
    const std::vector<Part> light_feeds = feeds(/*heavy=*/false);
    spare = share_out(stages, spare);
    // Moving only some light feeds would slow those and not speed up the others.
    if (light_feeds.size() <= spare) {
      deal({light_feeds, light_feeds.size()}, /*trunk_helps=*/false);
    }
  }

  /// That of the operator with the strongest claim: one that names a CPU, or else is not cold.
  [[nodiscard]] std::size_t label_of(const Group& group) const {
    return labels_[std::ranges::min(group.operators, {}, [this](std::size_t node) {
      const NodeOptions& options = shape_.nodes[node].options;
      return std::pair(!options.cpu, options.cold);
    })];
  }

 private:
  static constexpr std::size_t trunk = 0;

  [[nodiscard]] std::size_t size() const noexcept { return shape_.nodes.size(); }
  [[nodiscard]] bool is_helper(std::size_t node) const noexcept { return hosts_[node] != node; }

  // Each may block, so they share a thread only with a cold node that they wait for anyway.
  void separate_cold_nodes() {
    for (std::size_t index = 0; index < size(); ++index) {
      const NodeShape& node = shape_.nodes[index];
      if (node.options.cold && !is_helper(index)) {
        const std::size_t before = node.inputs.size() == 1 ? writer_of(node.inputs[0]) : index;
        const bool follows_cold = before != index && shape_.nodes[before].options.cold;
        labels_[index] = follows_cold ? labels_[before] : next_label_++;
        claimed_[index] = true;
      }
    }
  }

  // Returns how many cores neither these nodes nor the trunk take.
  std::size_t separate_pinned_nodes(std::size_t cores) {
    std::map<unsigned, std::size_t> label_of_cpu;
    const std::optional<unsigned> trunk_cpu = cpu_of_trunk(cores);
    if (trunk_cpu) {
      label_of_cpu[*trunk_cpu] = trunk;
    }
    for (std::size_t index = 0; index < size(); ++index) {
      const NodeShape& node = shape_.nodes[index];
      if (node.options.cpu && !is_helper(index)) {
        const std::size_t label =
            label_of_cpu.emplace(*node.options.cpu, next_label_).first->second;
        ++next_label_;
        assign(claim_with_followers(index), label);
      }
    }
    const std::size_t taken = label_of_cpu.size() + (trunk_cpu ? 0 : 1);
    return cores - std::min(cores, taken);
  }

  // The trunk goes where a merge is pinned, or with the first pinned node if no core is left.
  [[nodiscard]] std::optional<unsigned> cpu_of_trunk(std::size_t cores) const {
    std::optional<unsigned> first;
    std::set<unsigned> named;
    for (const NodeShape& node : shape_.nodes) {
      if (node.options.cpu) {
        if (node.kind == NodeKind::merge) {
          return node.options.cpu;
        }
        first = first.value_or(*node.options.cpu);
        named.insert(*node.options.cpu);
      }
    }
    return named.size() >= cores ? first : std::nullopt;
  }

  // A source takes along the operators between it and its merge. The merge then sees all that is
  // queued for it, which a ring between two other threads would hide.
  Part claim_with_followers(std::size_t first) {
    Part part{first};
    claimed_[first] = true;
    while (shape_.nodes[first].kind == NodeKind::source) {
      const std::size_t next = shape_.edges[shape_.nodes[part.back()].outputs.front()].to;
      const NodeShape& node = shape_.nodes[next];
      const bool helps_part =
          is_helper(next) && node.outputs.size() == 1 && std::ranges::count(part, hosts_[next]) > 0;
      if (!helps_part && (node.kind != NodeKind::transform || node.inputs.size() > 1 ||
                          !before_a_merge_[next] || claimed_[next] || node.options.cpu)) {
        break;
      }
      part.push_back(next);
      claimed_[next] = true;
    }
    return part;
  }

  std::vector<Part> feeds(bool heavy) {
    std::vector<Part> parts;
    for (std::size_t index = 0; index < size(); ++index) {
      const NodeShape& node = shape_.nodes[index];
      if (!claimed_[index] && node.kind == NodeKind::source && node.options.heavy == heavy &&
          (heavy || before_a_merge_[index])) {
        parts.push_back(claim_with_followers(index));
      }
    }
    return parts;
  }

  std::vector<Part> channels() {
    std::map<ChannelId, Part> by_channel;
    for (std::size_t index = 0; index < size(); ++index) {
      if (const auto& channel = shape_.nodes[index].channel; channel && !claimed_[index]) {
        by_channel[*channel].push_back(index);
        claimed_[index] = true;
      }
    }
    std::vector<Part> parts;
    parts.reserve(by_channel.size());
    for (auto& [channel, part] : by_channel) {
      parts.push_back(std::move(part));
    }
    return parts;
  }

  std::vector<Part> heavy_nodes() {
    std::vector<Part> parts;
    for (std::size_t index = 0; index < size(); ++index) {
      if (!claimed_[index] && shape_.nodes[index].options.heavy) {
        parts.push_back(claim_with_followers(index));
      }
    }
    return parts;
  }

  // The stages take a core each in turn. Returns how many cores none of them could use.
  std::size_t share_out(std::array<Stage, 3>& stages, std::size_t spare) {
    const auto is_short = [](const Stage& stage) { return stage.cores < stage.parts.size(); };
    while (spare > 0 && std::ranges::any_of(stages, is_short)) {
      for (Stage& stage : stages) {
        if (spare > 0 && is_short(stage)) {
          ++stage.cores;
          --spare;
        }
      }
    }
    // Unless it was left a whole stage, the trunk has time for a share of one.
    bool trunk_is_free = std::ranges::none_of(
        stages, [&](const Stage& stage) { return stage.cores == 0 && is_short(stage); });
    for (const Stage& stage : stages) {
      deal(stage, is_short(stage) && std::exchange(trunk_is_free, false));
    }
    return spare;
  }

  void deal(const Stage& stage, bool trunk_helps) {
    if (stage.cores == 0) {
      return;
    }
    const std::size_t hands = stage.cores + (trunk_helps ? 1 : 0);
    for (std::size_t index = 0; index < stage.parts.size(); ++index) {
      const std::size_t hand = index % hands;
      assign(stage.parts[index], hand == stage.cores ? trunk : next_label_ + hand);
    }
    next_label_ += stage.cores;
  }

  void assign(const Part& part, std::size_t label) {
    for (const std::size_t node : part) {
      labels_[node] = label;
    }
  }

  [[nodiscard]] std::size_t writer_of(std::size_t edge) const { return shape_.edges[edge].from; }

  const GraphShape& shape_;
  std::vector<bool> before_a_merge_;
  std::vector<std::size_t> hosts_;
  std::vector<std::size_t> labels_;
  std::vector<bool> claimed_;
  std::size_t next_label_ = trunk + 1;
};

// Elements that constraints have added need cores too, so the lightest of the rest give theirs up.
void fit_to_cores(std::vector<Group>& elements, FusionType type, std::size_t cores) {
  std::ranges::stable_sort(elements, {}, &Group::weight);
  auto hot = static_cast<std::size_t>(std::ranges::count(elements, false, &Group::cold));
  for (auto guest = elements.begin(); guest != elements.end() && hot > cores;) {
    auto home = elements.end();
    for (auto other = guest + 1; other != elements.end() && !guest->cold; ++other) {
      if (!other->cold && (home == elements.end() || other->weight < home->weight) &&
          other->can_join(*guest, type)) {
        home = other;
      }
    }
    if (home == elements.end()) {
      ++guest;
      continue;
    }
    home->absorb(*guest);
    guest = elements.erase(guest);
    --hot;
  }
}

}  // namespace

std::vector<Group> fuse_automatically(const GraphShape& shape, const std::vector<Group>& groups,
                                      FusionType type, std::size_t cores) {
  const AutomaticFusion wishes(shape, cores);
  std::vector<Group> elements;
  std::map<std::size_t, std::vector<std::size_t>> elements_of_label;
  for (const Group& group : groups) {
    std::vector<std::size_t>& candidates = elements_of_label[wishes.label_of(group)];
    const auto found = std::ranges::find_if(
        candidates, [&](std::size_t element) { return elements[element].can_join(group, type); });
    if (found != candidates.end()) {
      elements[*found].absorb(group);
    } else {
      candidates.push_back(elements.size());
      elements.push_back(group);
    }
  }
  fit_to_cores(elements, type, cores);
  return elements;
}

}  // namespace tapeline::detail
