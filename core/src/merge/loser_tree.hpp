#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "merge/kernels.hpp"

namespace tapeline::detail {

/// A loser tree over packed words, with a leaf for each port. Replaying a path has no branch but
/// its loop's.
template <From End>
class LoserTree {
 public:
  using Way = Direction<End>;

  /// `nodes` has room for twice the leaves.
  LoserTree(const KernelJob& job, std::uint64_t* nodes) noexcept
      : words_(job.words),
        nodes_(nodes),
        leaves_(std::size_t{1} << job.layout.port_bits),
        layout_(job.layout) {
    std::fill_n(nodes + leaves_, leaves_, Way::exhausted);
    for (const WordRun run : job.runs) {
      const std::uint64_t head = words_[Way::first(run)];
      nodes[leaves_ + layout_.port(head)] = head;
    }
    // Winners go up first; then each node, from the top, swaps its winner for the loser.
    for (std::size_t node = leaves_ - 1; node != 0; --node) {
      nodes[node] = Way::sooner(nodes[2 * node], nodes[(2 * node) + 1]);
    }
    winner_ = nodes[1];
    for (std::size_t node = 1; node < leaves_; ++node) {
      nodes[node] ^= nodes[2 * node] ^ nodes[(2 * node) + 1];
    }
  }

  [[nodiscard]] std::uint64_t winner() const noexcept { return winner_; }

  /// The best word of all the other ports: it lost to the winner somewhere on the winner's path.
  [[nodiscard]] std::uint64_t runner_up() const noexcept {
    std::uint64_t best = Way::exhausted;
    for (std::size_t node = first_node(); node != 0; node /= 2) {
      best = Way::sooner(best, nodes_[node]);
    }
    return best;
  }

  /// Puts a later word of the winner's port in its place.
  void replace_winner(std::uint64_t word) noexcept {
    for (std::size_t node = first_node(); node != 0; node /= 2) {
      const std::uint64_t rival = nodes_[node];
      const std::uint64_t both = word ^ rival;
      word = Way::sooner(word, rival);
      nodes_[node] = both ^ word;
    }
    winner_ = word;
  }

  std::uint64_t pop() noexcept {
    const std::uint64_t popped = winner_;
    replace_winner((words_ + layout_.position(popped))[Way::step]);
    return popped;
  }

 private:
  [[nodiscard]] std::size_t first_node() const noexcept {
    return (leaves_ + layout_.port(winner_)) / 2;
  }

  const std::uint64_t* words_;
  std::uint64_t* nodes_;
  std::size_t leaves_;
  WordLayout layout_;
  std::uint64_t winner_ = 0;
};

}  // namespace tapeline::detail
