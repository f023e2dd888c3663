#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/pinning/detail/edge.hpp>

namespace tapeline::detail {

/// Offers what is in a node's input rings to a consumer, which has these methods:
///
///     std::size_t take_records(std::size_t input, std::span<const Item<T>>);
///     bool take_mark(std::size_t input, Mark, std::uint64_t ordinal);
///     bool take_end(std::size_t input);
///
/// Skips are never offered: they only raise next_ordinal().
template <class T>
class NodeInputs {
 public:
  explicit NodeInputs(const std::vector<Edge<T>*>& edges) : open_(edges.size()) {
    inputs_.reserve(edges.size());
    for (Edge<T>* edge : edges) {
      inputs_.push_back({RingReader<T>(*edge->ring)});
    }
  }

  /// Returns how many items were taken.
  template <class Consumer>
  std::size_t drain(Consumer& consumer) {
    std::size_t taken = 0;
    std::size_t index = first_;
    // The input that was served first goes last next time, so none starves when room is short.
    for (std::size_t left = inputs_.size(); left > 0; --left) {
      const std::size_t from_this = drain_one(index, consumer);
      index = index + 1 == inputs_.size() ? 0 : index + 1;
      if (from_this > 0 && taken == 0) {
        first_ = index;
      }
      taken += from_this;
    }
    return taken;
  }

  /// The oldest backlog that the writers declare. Read it before drain(): a writer clears its
  /// backlog after pushing, so read later it could hide records that drain() did not see.
  [[nodiscard]] std::chrono::nanoseconds declared_backlog() const noexcept {
    auto oldest = no_backlog;
    for (const Input& input : inputs_) {
      oldest = std::min(oldest, input.reader.backlog());
    }
    return oldest;
  }
  /// What to declare downstream after drain(). The age of untaken input is not known here, so it
  /// is always waited for.
  [[nodiscard]] std::chrono::nanoseconds backlog_after_drain(
      std::chrono::nanoseconds declared) const noexcept {
    return std::ranges::any_of(inputs_, &Input::untaken) ? std::chrono::nanoseconds::min()
                                                         : declared;
  }

  /// Within a parallel region, where a node has one input: no lower ordinal is still to be taken.
  [[nodiscard]] std::uint64_t next_ordinal() const noexcept { return next_ordinal_; }
  [[nodiscard]] std::uint64_t records_taken() const noexcept { return records_taken_; }
  [[nodiscard]] std::size_t count() const noexcept { return inputs_.size(); }
  [[nodiscard]] std::size_t still_open() const noexcept { return open_; }

 private:
  // A batch stays in the L1 cache between being found and being used.
  static constexpr std::size_t largest_batch = 256;
  // A deep ring must not keep the thread from its other nodes and their timers.
  static constexpr std::size_t items_per_step = 16 * largest_batch;

  struct alignas(cache_line) Input {
    RingReader<T> reader;
    bool untaken = false;
    bool ended = false;
  };

  template <class Consumer>
  std::size_t drain_one(std::size_t index, Consumer& consumer) {
    Input& input = inputs_[index];
    input.untaken = false;
    std::size_t taken = 0;
    while (!input.ended && !input.untaken) {
      const Item<T>* const head = input.reader.peek();
      if (head == nullptr) {
        break;
      }
      next_ordinal_ = std::max(next_ordinal_, head->stamp.ordinal());
      if (taken >= items_per_step) {
        input.untaken = true;
        break;
      }
      if (head->stamp.kind() == ItemKind::record) {
        taken += offer_records(index, consumer);
      } else if (offer_other(index, *head, consumer)) {
        input.reader.pop();
        ++taken;
      } else {
        input.untaken = true;
      }
    }
    return taken;
  }

  template <class Consumer>
  std::size_t offer_records(std::size_t index, Consumer& consumer) {
    Input& input = inputs_[index];
    const auto batch = input.reader.peek_records(largest_batch);
    std::size_t taken = 0;
    while (taken < batch.size() && !input.untaken) {
      const std::size_t count = consumer.take_records(index, batch.subspan(taken));
      if (count > batch.size() - taken) [[unlikely]] {
        throw std::logic_error("a node's push() returned more records than it was offered");
      }
      taken += count;
      input.untaken = count == 0;
    }
    // Not one past the last record: the node before may have more results for the same ordinal.
    next_ordinal_ = batch[std::min(taken, batch.size() - 1)].stamp.ordinal();
    records_taken_ += taken;
    input.reader.pop(taken);
    return taken;
  }

  template <class Consumer>
  bool offer_other(std::size_t index, const Item<T>& item, Consumer& consumer) {
    if (item.stamp.kind() == ItemKind::mark) {
      return consumer.take_mark(index, read_mark(item), item.stamp.ordinal());
    }
    if (item.stamp.kind() == ItemKind::end) {
      if (!consumer.take_end(index)) {
        return false;
      }
      inputs_[index].ended = true;
      --open_;
    }
    return true;
  }

  std::vector<Input> inputs_;
  std::size_t open_;
  std::size_t first_ = 0;
  std::uint64_t next_ordinal_ = 0;
  std::uint64_t records_taken_ = 0;
};

}  // namespace tapeline::detail
