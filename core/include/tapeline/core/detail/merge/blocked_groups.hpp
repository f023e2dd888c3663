#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include <tapeline/core/detail/merge/order.hpp>
#include <tapeline/core/detail/merge/tournament.hpp>

namespace tapeline::detail {

/// For each port, the groups that wait on it, in the order of their first records and then of their
/// numbers. A group waits on one port at most, so the ports' heaps share one node for each group.
template <class View>
class BlockedGroups {
 public:
  BlockedGroups(std::size_t groups, std::size_t ports, std::pmr::memory_resource* memory)
      : nodes_(groups, memory), roots_(ports, nobody, memory) {}

  /// The port that a group waits on, or nobody.
  [[nodiscard]] std::uint32_t blocker(std::uint32_t group) const noexcept {
    return nodes_[group].port;
  }
  /// The first group that waits on a port, or nobody.
  [[nodiscard]] std::uint32_t first_on(std::uint32_t port) const noexcept { return roots_[port]; }

  /// The group must not be waiting. A text key's bytes must not change until it is removed.
  void add(std::uint32_t group, std::uint32_t port, Leaf<View> first) noexcept {
    nodes_[group] = {.first = {first.key, (first.rank << 32U) | group}, .port = port};
    roots_[port] = meld(roots_[port], group, nobody);
  }

  /// Does nothing if the group is not waiting.
  void remove(std::uint32_t group) noexcept {
    Node& node = nodes_[group];
    const std::uint32_t port = std::exchange(node.port, nobody);
    if (port == nobody) {
      return;
    }
    const std::uint32_t rest = meld(node.left, node.right, node.parent);
    if (node.parent == nobody) {
      roots_[port] = rest;
      return;
    }
    Node& parent = nodes_[node.parent];
    (parent.left == group ? parent.left : parent.right) = rest;
    for (std::uint32_t above = node.parent; above != nobody && lean_left(nodes_[above]);) {
      above = nodes_[above].parent;
    }
  }

 private:
  struct Node {
    Leaf<View> first{};
    std::uint32_t port = nobody;
    std::uint32_t parent = nobody;
    std::uint32_t left = nobody;
    std::uint32_t right = nobody;
    std::uint32_t spine = 1;  // Of the leftist heap: the length of the path down its right side.
  };

  [[nodiscard]] std::uint32_t spine(std::uint32_t group) const noexcept {
    return group == nobody ? 0 : nodes_[group].spine;
  }

  // Returns whether the node's spine changed.
  bool lean_left(Node& node) noexcept {
    if (spine(node.left) < spine(node.right)) {
      std::swap(node.left, node.right);
    }
    const std::uint32_t length = spine(node.right) + 1;
    return std::exchange(node.spine, length) != length;
  }

  // A leftist heap bounds every operation, and so this recursion, by the logarithm of its size.
  std::uint32_t meld(std::uint32_t a, std::uint32_t b, std::uint32_t parent) noexcept {
    if (a == nobody || (b != nobody && nodes_[b].first < nodes_[a].first)) {
      std::swap(a, b);
    }
    if (a != nobody) {
      nodes_[a].parent = parent;
    }
    if (b != nobody) {
      nodes_[a].right = meld(nodes_[a].right, b, a);
      lean_left(nodes_[a]);
    }
    return a;
  }

  std::pmr::vector<Node> nodes_;
  std::pmr::vector<std::uint32_t> roots_;
};

}  // namespace tapeline::detail
