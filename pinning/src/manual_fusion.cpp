// The groups are first packed into as few bins as they readily go, and the bins are then cut until
// there are enough. Any part of a bin keeps the rules, since the whole does.

#include <algorithm>
#include <numeric>
#include <tuple>

#include "pinning/src/schemes.hpp"

namespace tapeline::detail {
namespace {

struct Bin {
  Group whole{};
  std::vector<Group> groups{};
  std::size_t pieces = 1;
};

// Neighbours in this order are good to fuse: each channel's chain is together, and what blocks is
// at the end.
void sort_for_cutting(const GraphShape& shape, std::vector<Group>& groups) {
  std::ranges::stable_sort(groups, {}, [&shape](const Group& group) {
    const std::size_t first = group.operators.front();
    const NodeShape& node = shape.nodes[first];
    return node.channel ? std::tuple(group.cold, node.route.split, node.channel->number + 1)
                        : std::tuple(group.cold, first, std::size_t{0});
  });
}

std::vector<Bin> pack(const std::vector<Group>& groups, FusionType type) {
  std::vector<Bin> bins;
  for (const Group& group : groups) {
    auto bin = std::ranges::find_if(
        bins, [&](const Bin& candidate) { return candidate.whole.can_join(group, type); });
    if (bin == bins.end()) {
      bin = bins.emplace(bins.end());
    }
    bin->whole.absorb(group);
    bin->groups.push_back(group);
  }
  return bins;
}

void share_out(std::vector<Bin>& bins, std::size_t elements) {
  const auto load = [](const Bin& bin) {
    return bin.pieces == bin.groups.size()
               ? 0.0
               : static_cast<double>(bin.whole.weight) / static_cast<double>(bin.pieces);
  };
  for (std::size_t count = bins.size(); count < elements; ++count) {
    Bin& busiest = *std::ranges::max_element(bins, {}, load);
    if (busiest.pieces == busiest.groups.size()) {
      return;
    }
    ++busiest.pieces;
  }
}

/// The bin's groups with each channel's joined, unless that leaves too few to cut.
std::vector<Group> units_of(const Bin& bin) {
  std::vector<Group> units;
  for (const Group& group : bin.groups) {
    if (units.empty() || !group.channel || group.channel != units.back().channel ||
        group.cold != units.back().cold) {
      units.emplace_back();
    }
    units.back().absorb(group);
  }
  return units.size() >= bin.pieces ? units : bin.groups;
}

void cut(const Bin& bin, std::vector<Group>& elements) {
  const std::vector<Group> units = units_of(bin);
  std::size_t weight_left = bin.whole.weight;
  std::size_t next = 0;
  for (std::size_t pieces = bin.pieces; pieces > 0; --pieces) {
    Group& element = elements.emplace_back(units[next++]);
    const auto takes = [&](const Group& unit) {
      const bool is_short = (2 * element.weight + unit.weight) * pieces <= 2 * weight_left;
      return pieces == 1 || (is_short && unit.cold == element.cold);
    };
    while (units.size() - next >= pieces && takes(units[next])) {
      element.absorb(units[next++]);
    }
    weight_left -= element.weight;
  }
}

}  // namespace

std::vector<Group> fuse_manually(const GraphShape& shape, std::vector<Group> groups,
                                 FusionType type, std::size_t elements) {
  sort_for_cutting(shape, groups);
  std::vector<Bin> bins = pack(groups, type);
  share_out(bins, elements);
  std::vector<Group> fused;
  for (const Bin& bin : bins) {
    cut(bin, fused);
  }
  return fused;
}

}  // namespace tapeline::detail
