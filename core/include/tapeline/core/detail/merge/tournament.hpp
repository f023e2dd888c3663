#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tapeline/core/detail/merge/branchless.hpp>

namespace tapeline::detail {

/// A key, and a rank that breaks ties. The absent leaf follows every other, so no key is reserved.
template <class View>
struct Leaf {
  static constexpr std::uint64_t absent_rank = ~std::uint64_t{0};

  [[nodiscard]] static constexpr Leaf absent() noexcept {
    if constexpr (std::is_integral_v<View>) {
      return {std::numeric_limits<View>::max(), absent_rank};
    } else {
      return {View{}, absent_rank};
    }
  }
  [[nodiscard]] constexpr bool is_absent() const noexcept { return rank == absent_rank; }

  View key;
  std::uint64_t rank;
};

[[nodiscard]] constexpr bool operator<(Leaf<std::int64_t> a, Leaf<std::int64_t> b) noexcept {
  return a.key < b.key || (a.key == b.key && a.rank < b.rank);
}

[[nodiscard]] constexpr bool operator<(Leaf<std::string_view> a,
                                       Leaf<std::string_view> b) noexcept {
  const int order = a.is_absent() || b.is_absent() ? 0 : a.key.compare(b.key);
  return order != 0 ? order < 0 : a.rank < b.rank;
}

/// Keeps the least of a fixed number of leaves. It persists between polls, so a poll that finds
/// nothing new costs one look at the winner.
///
/// Nodes hold winners, not losers, because a hold or a late record changes leaves other than the
/// winner's. A text leaf's bytes must not change until its entry is next set.
template <class View>
class Tournament {
 public:
  Tournament(std::size_t entries, std::pmr::memory_resource* memory)
      : first_leaf_(std::bit_ceil(entries)),
        nodes_(2 * first_leaf_, Leaf<View>::absent(), memory) {}

  [[nodiscard]] Leaf<View> winner() const noexcept { return winner_; }
  [[nodiscard]] Leaf<View> leaf(std::size_t entry) const noexcept {
    return nodes_[first_leaf_ + entry];
  }

  /// The least leaf at or below a node. The root is node 1, and node n has children 2n and 2n + 1.
  [[nodiscard]] Leaf<View> least_under(std::size_t node) const noexcept { return nodes_[node]; }

  /// The least leaf but that of `entry`.
  [[nodiscard]] Leaf<View> least_without(std::size_t entry) const noexcept {
    Leaf<View> least = Leaf<View>::absent();
    for (std::size_t node = first_leaf_ + entry; node > 1; node /= 2) {
      least = lesser(least, nodes_[node ^ 1U]);
    }
    return least;
  }

  void set(std::size_t entry, Leaf<View> leaf) noexcept {
    Leaf<View>* const nodes = nodes_.data();
    std::size_t node = first_leaf_ + entry;
    for (; node > 1; node /= 2) {
      nodes[node] = leaf;
      leaf = lesser(leaf, nodes[node ^ 1U]);
    }
    nodes[1] = leaf;
    winner_ = leaf;
  }

  /// For leaves that are only lower bounds, and are raised lazily: the least once it has been found
  /// to equal `leaf_of(its entry)`. `entry_of` gives a leaf's entry.
  [[nodiscard]] Leaf<View> true_winner(const auto& entry_of, const auto& leaf_of) {
    while (!winner_.is_absent()) {
      const std::size_t entry = entry_of(winner_);
      const Leaf<View> leaf = leaf_of(entry);
      if (leaf.rank == winner_.rank && leaf.key == winner_.key) {
        break;
      }
      set(entry, leaf);
    }
    return winner_;
  }

  /// Sets the first `entries` leaves to `leaf_of(entry)` in linear time.
  template <class LeafOf>
  void rebuild(std::size_t entries, LeafOf&& leaf_of) {
    for (std::size_t entry = 0; entry < entries; ++entry) {
      nodes_[first_leaf_ + entry] = leaf_of(entry);
    }
    for (std::size_t node = first_leaf_ - 1; node > 0; --node) {
      nodes_[node] = lesser(nodes_[2 * node], nodes_[(2 * node) + 1]);
    }
    winner_ = nodes_[1];
  }

 private:
  static Leaf<View> lesser(Leaf<View> a, Leaf<View> b) noexcept {
    if constexpr (std::is_integral_v<View>) {
      keep_lesser(a.key, a.rank, b.key, b.rank);
      return a;
    } else {
      return b < a ? b : a;
    }
  }

  Leaf<View> winner_ = Leaf<View>::absent();  // A copy of the root, one load nearer.
  std::size_t first_leaf_;
  std::pmr::vector<Leaf<View>> nodes_;
};

}  // namespace tapeline::detail
