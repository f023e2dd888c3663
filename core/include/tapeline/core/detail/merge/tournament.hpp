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
  // One wide comparison has no branch for equal keys to mispredict.
  __extension__ using Wide = __int128;
  constexpr Wide key_unit = Wide{1} << 64U;
  return ((a.key * key_unit) | a.rank) < ((b.key * key_unit) | b.rank);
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

  [[nodiscard]] Leaf<View> winner() const noexcept { return nodes_[1]; }
  [[nodiscard]] Leaf<View> leaf(std::size_t entry) const noexcept {
    return nodes_[first_leaf_ + entry];
  }

  void set(std::size_t entry, Leaf<View> leaf) noexcept {
    Leaf<View>* const nodes = nodes_.data();
    std::size_t node = first_leaf_ + entry;
    for (; node > 1; node /= 2) {
      nodes[node] = leaf;
      leaf = lesser(leaf, nodes[node ^ 1U]);
    }
    nodes[1] = leaf;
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
  }

 private:
  static Leaf<View> lesser(Leaf<View> a, Leaf<View> b) noexcept {
    if constexpr (std::is_integral_v<View>) {
      // Masks, because the compiler turns a conditional into a branch that random keys defeat.
      const std::int64_t take_b = -static_cast<std::int64_t>(b < a);
      return {a.key ^ ((a.key ^ b.key) & take_b),
              a.rank ^ ((a.rank ^ b.rank) & static_cast<std::uint64_t>(take_b))};
    } else {
      return b < a ? b : a;
    }
  }

  std::size_t first_leaf_;
  std::pmr::vector<Leaf<View>> nodes_;
};

}  // namespace tapeline::detail
