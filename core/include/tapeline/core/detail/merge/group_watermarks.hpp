#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>
#include <tapeline/core/merge_options.hpp>

namespace tapeline::detail {

using WatermarkIndex = std::uint32_t;
inline constexpr WatermarkIndex no_watermark = ~WatermarkIndex{0};

/// Every port's watermark in every group, in memory that follows the buffer and not their product.
///
/// A group has a watermark of its own on a port only while it has a record from that port. Once
/// the last has left, the group's frontier is at or past that watermark, and finds the same records
/// late. The port's own watermark, which all groups share, then stands in for it.
///
/// The shared watermarks are the leaves of a tournament. A group's own are a tree of the same shape
/// that keeps only their leaves and the forks between them. Callers keep each group's root.
template <class Codec>
class GroupWatermarks {
 public:
  using View = typename Codec::View;

  /// There is room for `most` watermarks in all groups together.
  GroupWatermarks(const MergeOptions& options, std::size_t ports, std::size_t most)
      : shared_(ports, options.memory),
        places_(ports, options.memory),
        nodes_(2 * most, options.memory),
        first_leaf_(static_cast<std::uint32_t>(std::bit_ceil(ports))),
        ties_(options.ties) {
    for (auto index = static_cast<WatermarkIndex>(nodes_.size()); index-- > 0;) {
      free_node(index);
    }
    for (std::uint32_t port = 0; port < ports; ++port) {
      places_[port] = place_for(port);
      raise_shared(port, Codec::lowest);
    }
  }

  void raise_shared(std::uint32_t port, View watermark) noexcept {
    const std::uint64_t rank = ties_ == Ties::port ? Rank::waiting(port) : Rank::yielding(port);
    shared_.set(places_[port] - first_leaf_, {watermark, rank});
  }
  void close(std::uint32_t port) noexcept {
    shared_.set(places_[port] - first_leaf_, Leaf<View>::absent());
  }
  /// A port's shared watermark, which is absent once it has closed.
  [[nodiscard]] Leaf<View> shared(std::uint32_t port) const noexcept {
    return shared_.least_under(places_[port]);
  }

  /// Counts one more record of a group from a port, and returns their watermark.
  [[nodiscard]] WatermarkIndex add_record(WatermarkIndex& root, std::uint32_t port) noexcept {
    const std::uint32_t place = places_[port];
    WatermarkIndex parent = no_watermark;
    WatermarkIndex* link = &root;
    while (*link != no_watermark && nodes_[*link].is_fork_above(place)) {
      parent = *link;
      link = &nodes_[parent].child_towards(place);
    }
    const bool is_known = *link != no_watermark && nodes_[*link].place == place;
    const WatermarkIndex leaf = is_known ? *link : add_leaf(parent, *link, place);
    ++nodes_[leaf].records();
    return leaf;
  }

  /// Undoes the add_record() that returned `leaf`, and forgets the watermark with its last record.
  void remove_record(WatermarkIndex& root, WatermarkIndex leaf) noexcept {
    if (--nodes_[leaf].records() != 0) {
      return;
    }
    const WatermarkIndex fork = nodes_[leaf].parent;
    if (fork == no_watermark) {
      root = no_watermark;
    } else {
      const auto [left, right] = nodes_[fork].children;
      const WatermarkIndex sibling = left == leaf ? right : left;
      const WatermarkIndex above = nodes_[sibling].parent = nodes_[fork].parent;
      (above == no_watermark ? root : nodes_[above].child_towards(nodes_[leaf].place)) = sibling;
      free_node(fork);
    }
    free_node(leaf);
  }

  /// It may be raised, but never lowered.
  [[nodiscard]] typename Codec::Stored& operator[](WatermarkIndex index) noexcept {
    return nodes_[index].key;
  }

  /// Whether a port could still send something before `record`, which must be past its group's
  /// frontier.
  [[nodiscard]] bool blocks(WatermarkIndex root, std::uint32_t port,
                            Leaf<View> record) const noexcept {
    const std::uint32_t place = places_[port];
    const Leaf<View> floor = shared(port);
    WatermarkIndex index = root;
    while (index != no_watermark && nodes_[index].is_fork_above(place)) {
      index = nodes_[index].children[nodes_[index].side_of(place)];
    }
    const bool has_own = index != no_watermark && nodes_[index].place == place;
    return floor < record && (!has_own || Leaf<View>{nodes_[index].key, floor.rank} < record);
  }

  /// The watermark of a port that blocks() such a record. If none does, it is not before `record`.
  [[nodiscard]] Leaf<View> find_blocker(WatermarkIndex root, Leaf<View> record) {
    return search(root, 1, static_cast<std::uint32_t>(std::countr_zero(first_leaf_)), record);
  }

 private:
  struct Node {
    [[nodiscard]] bool is_fork_above(std::uint32_t leaf) const noexcept {
      return height != 0 && leaf >> height == place;
    }
    [[nodiscard]] std::size_t side_of(std::uint32_t leaf) const noexcept {
      return (leaf >> (height - 1)) & 1U;
    }
    [[nodiscard]] WatermarkIndex& child_towards(std::uint32_t leaf) noexcept {
      return children[side_of(leaf)];
    }
    // A leaf has no children, and counting in their place keeps a node to half a cache line.
    [[nodiscard]] std::uint32_t& records() noexcept { return children[0]; }

    // A leaf's key is its watermark. A fork's key and rank are a lower bound on the watermarks of
    // all the ports below it. Watermarks only rise, so a bound stays true until a search raises it.
    typename Codec::Stored key{Codec::lowest};
    std::uint32_t rank = 0;
    std::uint32_t place = 0;   // Its node in the shared tournament.
    std::uint32_t height = 0;  // A leaf's is 0.
    WatermarkIndex parent = no_watermark;
    std::array<WatermarkIndex, 2> children{};  // The first is also the next of the free list.
  };

  // A group waits on its leftmost blocker. With the bits of their numbers reversed, ports that end
  // or advance in turn pass it on a logarithmic number of times, and not once each.
  [[nodiscard]] std::uint32_t place_for(std::uint32_t port) const noexcept {
    std::uint32_t place = 1;
    for (; place < first_leaf_; port /= 2) {
      place = (2 * place) + (port % 2);
    }
    return place;
  }

  [[nodiscard]] WatermarkIndex take_node(WatermarkIndex parent, std::uint32_t place,
                                         std::uint32_t height) noexcept {
    Node& node = nodes_[free_];
    node.key = Codec::lowest;
    node.rank = 0;
    node.place = place;
    node.height = height;
    node.parent = parent;
    return std::exchange(free_, std::exchange(node.children[0], 0));
  }
  void free_node(WatermarkIndex index) noexcept {
    nodes_[index].children[0] = std::exchange(free_, index);
  }

  // What `link` leads to, if anything, becomes the new leaf's sibling.
  [[nodiscard]] WatermarkIndex add_leaf(WatermarkIndex parent, WatermarkIndex& link,
                                        std::uint32_t place) noexcept {
    const WatermarkIndex leaf = take_node(parent, place, 0);
    const WatermarkIndex sibling = std::exchange(link, leaf);
    if (sibling != no_watermark) {
      const std::uint32_t apart = place ^ (nodes_[sibling].place << nodes_[sibling].height);
      const auto height = static_cast<std::uint32_t>(std::bit_width(apart));
      link = take_node(parent, place >> height, height);
      nodes_[leaf].parent = nodes_[sibling].parent = link;
      nodes_[link].children = {sibling, sibling};
      nodes_[link].child_towards(place) = leaf;
    }
    return leaf;
  }

  // Returns the leftmost watermark below `place` that is before `record`, or else a lower bound on
  // them all that is not. `index` is the group's highest node at or below `place`, if it has one.
  [[nodiscard]] Leaf<View> search(WatermarkIndex index, std::uint32_t place, std::uint32_t height,
                                  Leaf<View> record) {
    const Leaf<View> floor = shared_.least_under(place);
    if (!(floor < record) || (height == 0 && index == no_watermark)) {
      return floor;
    }
    std::array children{no_watermark, no_watermark};
    Node* fork = nullptr;
    if (index != no_watermark) {
      Node& node = nodes_[index];
      if (node.place != place) {
        children[(node.place >> (height - node.height - 1)) & 1U] = index;
      } else if (const Leaf<View> own{node.key, height == 0 ? floor.rank : node.rank};
                 height == 0 || !(own < record)) {
        return own;
      } else {
        children = node.children;
        fork = &node;
      }
    }
    const Leaf<View> left = search(children[0], 2 * place, height - 1, record);
    if (left < record) {
      return left;
    }
    const Leaf<View> right = search(children[1], (2 * place) + 1, height - 1, record);
    const Leaf<View> least = right < left ? right : left;
    if (fork != nullptr && !(least < record)) {
      fork->key = least.key;
      fork->rank = static_cast<std::uint32_t>(least.rank);
    }
    return least;
  }

  Tournament<View> shared_;
  std::pmr::vector<std::uint32_t> places_;  // By port: its leaf's node in the shared tournament.
  std::pmr::vector<Node> nodes_;
  WatermarkIndex free_ = no_watermark;
  std::uint32_t first_leaf_;
  Ties ties_;
};

}  // namespace tapeline::detail
