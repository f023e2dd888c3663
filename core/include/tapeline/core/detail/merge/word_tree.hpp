#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <tapeline/core/detail/merge/branchless.hpp>

namespace tapeline::detail {

/// A loser tree with one word for each port: the key's offset from a base, the port, and a last bit
/// that is set for a record, and clear for a bound on what the port may yet give.
class WordTree {
 public:
  static constexpr std::uint64_t exhausted = ~std::uint64_t{1};

  /// What a loop needs of the tree, small enough to live in registers.
  class Player {
   public:
    [[nodiscard]] std::uint64_t word(std::int64_t key, std::uint32_t port) const noexcept {
      return bound(key, port) + 1;
    }
    [[nodiscard]] std::uint64_t bound(std::int64_t key, std::uint32_t port) const noexcept {
      return 2 * (((static_cast<std::uint64_t>(key) - base_) * leaves_) + port);
    }
    [[nodiscard]] static bool is_record(std::uint64_t word) noexcept { return word % 2 != 0; }
    [[nodiscard]] std::uint32_t port(std::uint64_t word) const noexcept {
      return static_cast<std::uint32_t>((word / 2) & (leaves_ - 1));
    }

    /// Every port needs one before first_winner().
    void enter(std::uint32_t port, std::uint64_t word) const noexcept {
      nodes_[leaves_ + port] = word;
    }
    [[nodiscard]] std::uint64_t first_winner() const noexcept {
      // Winners go up first; then each node, from the top, swaps its winner for the loser.
      for (std::size_t node = leaves_ - 1; node != 0; --node) {
        nodes_[node] = std::min(nodes_[2 * node], nodes_[(2 * node) + 1]);
      }
      const std::uint64_t winner = nodes_[1];
      for (std::size_t node = 1; node < leaves_; ++node) {
        nodes_[node] ^= nodes_[2 * node] ^ nodes_[(2 * node) + 1];
      }
      return winner;
    }
    /// `word` takes the place of the last winner, which was this port's.
    [[nodiscard]] std::uint64_t next_winner(std::uint32_t port, std::uint64_t word) const noexcept {
      std::size_t node = leaves_ + port;
#pragma GCC unroll 16
      for (unsigned level = 0; level < most_levels; ++level) {
        if (level >= least_levels && node == 1) {
          break;
        }
        node /= 2;
        std::uint64_t rival = nodes_[node];
        sort_two(word, rival);
        nodes_[node] = rival;
      }
      return word;
    }

   private:
    friend class WordTree;
    std::uint64_t* nodes_ = nullptr;
    std::size_t leaves_ = 0;
    std::uint64_t base_ = 0;
  };

  WordTree(std::size_t ports, std::pmr::memory_resource* memory)
      : nodes_(2 * std::max(std::bit_ceil(ports), std::size_t{1} << least_levels), exhausted,
               memory) {}

  [[nodiscard]] std::int64_t widest_span() const noexcept {
    return static_cast<std::int64_t>((std::uint64_t{1} << 62U) / nodes_.size());
  }
  /// For keys from `base` to `base + widest_span()`.
  [[nodiscard]] Player start(std::int64_t base) noexcept {
    Player player;
    player.nodes_ = nodes_.data();
    player.leaves_ = nodes_.size() / 2;
    player.base_ = static_cast<std::uint64_t>(base);
    return player;
  }

 private:
  // With both known, a replay is straight-line code, which is a fifth faster than a loop.
  static constexpr unsigned least_levels = 5;
  static constexpr unsigned most_levels = 16;

  std::pmr::vector<std::uint64_t> nodes_;
};

}  // namespace tapeline::detail
