#include "pinning/src/constraints.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <tapeline/pinning/errors.hpp>

#include "pinning/src/shape_rules.hpp"

namespace tapeline::detail {
namespace {

constexpr std::size_t heavy_weight = 4;

/// The operators that carry each tag, once byChannel() and byReplica() have been expanded.
class Tags {
 public:
  struct Tag {
    std::string shown;
    std::vector<std::size_t> operators{};
  };

  explicit Tags(std::size_t nodes) : of_node_(nodes) {}

  void add(std::size_t index, const NodeShape& node, const std::string& tag, bool is_cpu = false) {
    const Key key{is_cpu, tag, tag == by_channel ? node.channel : std::nullopt,
                  tag == by_replica ? replica_name(node) : ""};
    const auto [entry, is_new] = numbers_.emplace(key, tags_.size());
    if (is_new) {
      tags_.push_back({is_cpu ? "CPU " + tag : "\"" + tag + "\""});
    }
    if (of_node_[index].insert(entry->second).second) {
      tags_[entry->second].operators.push_back(index);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return tags_.size(); }
  [[nodiscard]] const Tag& operator[](std::size_t tag) const noexcept { return tags_[tag]; }
  [[nodiscard]] const std::set<std::size_t>& of(std::size_t node) const { return of_node_[node]; }

 private:
  using Key = std::tuple<bool, std::string, std::optional<ChannelId>, std::string_view>;

  std::map<Key, std::size_t> numbers_;
  std::vector<Tag> tags_;
  std::vector<std::set<std::size_t>> of_node_;
};

/// One step of a search along shared `colocate` tags.
struct Reached {
  std::size_t node = 0;
  std::size_t previous = 0;  ///< An index into the search.
  std::size_t tag = 0;
  std::size_t steps = 0;
};

class Constraints {
 public:
  Constraints(const GraphShape& shape, const std::vector<std::size_t>& hosts)
      : nodes_(shape.nodes), together_(nodes_.size()), apart_(nodes_.size()) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      if (hosts[index] != index) {
        continue;
      }
      const NodeShape& node = nodes_[index];
      for (const std::string& tag : node.options.colocate) {
        together_.add(index, node, tag);
      }
      for (const std::string& tag : node.options.exlocate) {
        apart_.add(index, node, tag);
      }
      if (node.options.cpu) {
        together_.add(index, node, std::to_string(*node.options.cpu), /*is_cpu=*/true);
      }
    }
  }

  /// Throws ConstraintError.
  [[nodiscard]] Group group_of(std::size_t first, FusionType type) const {
    Group group;
    bool is_one_channel = true;
    for (const Reached& reached : search_from(first)) {
      const Group one = alone(reached.node);
      if (!group.operators.empty() && !group.can_join(one, FusionType::no_channel_influence)) {
        refuse(first);
      }
      is_one_channel = is_one_channel && one.channel && one.channel == nodes_[first].channel;
      group.absorb(one);
    }
    group.alone = group.alone || (type != FusionType::no_channel_influence &&
                                  group.operators.size() > 1 && !is_one_channel);
    return group;
  }

 private:
  [[nodiscard]] Group alone(std::size_t index) const {
    const NodeOptions& options = nodes_[index].options;
    return {.operators = {index},
            .repels = apart_.of(index),
            .cpu = options.cpu,
            .channel = nodes_[index].channel,
            .alone = options.isolate,
            .cold = options.cold,
            .weight = options.heavy ? heavy_weight : 1};
  }

  // Breadth first, so each operator is reached by the fewest others.
  [[nodiscard]] std::vector<Reached> search_from(std::size_t first) const {
    std::vector<Reached> search{{first}};
    std::set<std::size_t> nodes{first};
    std::set<std::size_t> tags;
    for (std::size_t next = 0; next < search.size(); ++next) {
      const Reached from = search[next];
      for (const std::size_t tag : together_.of(from.node)) {
        if (!tags.insert(tag).second) {
          continue;
        }
        for (const std::size_t node : together_[tag].operators) {
          if (nodes.insert(node).second) {
            search.push_back({node, next, tag, from.steps + 1});
          }
        }
      }
    }
    return search;
  }

  /// Why the two cannot share an element, or nothing if they can.
  [[nodiscard]] std::string objection(std::size_t a, std::size_t b) const {
    const NodeOptions& first = nodes_[a].options;
    const NodeOptions& second = nodes_[b].options;
    if (first.isolate || second.isolate) {
      return quoted(nodes_[first.isolate ? a : b]) + " is isolated";
    }
    const auto both = [&] { return quoted(nodes_[a]) + " and " + quoted(nodes_[b]); };
    if (first.cpu && second.cpu && first.cpu != second.cpu) {
      return both() + " name CPUs " + std::to_string(*first.cpu) + " and " +
             std::to_string(*second.cpu);
    }
    const auto shared = std::ranges::find_first_of(apart_.of(a), apart_.of(b));
    return shared == apart_.of(a).end() ? ""
                                        : both() + " are exlocated by " + apart_[*shared].shown;
  }

  // The shortest chain between two that object has no operator to spare.
  [[noreturn]] void refuse(std::size_t member) const {
    std::vector<Reached> best;
    for (const Reached& start : search_from(member)) {
      std::vector<Reached> search = search_from(start.node);
      const auto clash = std::find_if(search.begin() + 1, search.end(), [&](const Reached& other) {
        return !objection(start.node, other.node).empty();
      });
      if (clash != search.end() && (best.empty() || clash->steps < best.back().steps)) {
        best.assign(search.begin(), clash + 1);
      }
      if (!best.empty() && best.back().steps == 1) {
        break;
      }
    }
    std::vector<std::string> names{nodes_[best.back().node].name};
    std::string chain;
    for (Reached at = best.back(); at.steps > 0; at = best[at.previous]) {
      const NodeShape& previous = nodes_[best[at.previous].node];
      chain.insert(0, quoted(previous)
                          .append(" and ")
                          .append(quoted(nodes_[at.node]))
                          .append(" are colocated by ")
                          .append(together_[at.tag].shown)
                          .append(", "));
      names.insert(names.begin(), previous.name);
    }
    throw ConstraintError("the constraints clash: " + chain + "but " +
                              objection(best.front().node, best.back().node) +
                              ". Remove one of these constraints.",
                          std::move(names));
  }

  const std::vector<NodeShape>& nodes_;
  Tags together_;
  Tags apart_;
};

}  // namespace

bool Group::can_join(const Group& other, FusionType type) const {
  if (alone || other.alone || (cpu && other.cpu && cpu != other.cpu)) {
    return false;
  }
  if (channel != other.channel &&
      (type == FusionType::channel_isolation ||
       (type == FusionType::channel_exlocation && channel && other.channel))) {
    return false;
  }
  return std::ranges::none_of(other.repels,
                              [this](std::size_t tag) { return repels.contains(tag); });
}

void Group::absorb(const Group& other) {
  operators.insert(operators.end(), other.operators.begin(), other.operators.end());
  repels.insert(other.repels.begin(), other.repels.end());
  cpu = cpu ? cpu : other.cpu;
  channel = channel ? channel : other.channel;
  alone = alone || other.alone;
  cold = cold && other.cold;
  weight += other.weight;
}

std::vector<Group> colocated_groups(const GraphShape& shape, const std::vector<std::size_t>& hosts,
                                    FusionType type) {
  const Constraints constraints(shape, hosts);
  std::vector<Group> groups;
  std::vector<bool> grouped(hosts.size());
  for (std::size_t node = 0; node < hosts.size(); ++node) {
    if (hosts[node] == node && !grouped[node]) {
      for (const std::size_t member :
           groups.emplace_back(constraints.group_of(node, type)).operators) {
        grouped[member] = true;
      }
    }
  }
  return groups;
}

}  // namespace tapeline::detail
