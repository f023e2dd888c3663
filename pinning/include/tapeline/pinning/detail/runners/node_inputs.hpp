#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include <tapeline/core/detail/ring.hpp>
#include <tapeline/core/item.hpp>
#include <tapeline/core/record_traits.hpp>

namespace tapeline::detail {

/// Offers what is in a node's input rings to a consumer, which has these methods:
///
///     std::size_t take_records(std::size_t input, std::span<const Item<T>>);
///     bool take_control(std::size_t input, const Item<T>&);
///     bool take_mark(std::size_t input, Mark, std::uint64_t ordinal);
///     bool take_end(std::size_t input);
///
/// Skips are never offered: they only raise next_ordinal(). Several inputs are served as they
/// arrive or, within a channel of a region, in the order of (ordinal, input).
template <class T>
class NodeInputs {
 public:
  void connect(const std::vector<Ring<T>*>& rings, bool in_channel = false) {
    inputs_.clear();
    inputs_.reserve(rings.size());
    for (Ring<T>* ring : rings) {
      inputs_.push_back({RingReader<T>(*ring)});
    }
    open_ = rings.size();
    first_ = 0;
    next_ordinal_ = 0;
    in_order_ = in_channel && rings.size() > 1;
  }

  /// Returns how many items were taken.
  template <class Consumer>
  std::size_t drain(Consumer& consumer) {
    if (in_order_) [[unlikely]] {
      return drain_in_order(consumer);
    }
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

  /// Within a channel: no lower ordinal is still to be taken.
  [[nodiscard]] std::uint64_t next_ordinal() const noexcept { return next_ordinal_; }
  /// Within a channel: the region is paused, and all that it sent this way has been taken.
  [[nodiscard]] bool has_drained() const noexcept { return next_ordinal_ == Stamp::pause_ordinal; }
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
    std::uint64_t least_ordinal = 0;  // Kept only when inputs are served in order.
    bool untaken = false;
    bool ended = false;
  };
  using Batch = std::span<const Item<T>>;
  using Place = std::pair<std::uint64_t, std::size_t>;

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
      next_ordinal_ = std::max(next_ordinal_, ordinal_of(*head));
      if (taken >= items_per_step) {
        input.untaken = true;
      } else if (head->stamp.kind() == ItemKind::record) {
        taken += offer_records(index, input.reader.peek_records(largest_batch), consumer);
      } else {
        taken += offer_other(index, *head, consumer);
      }
    }
    return taken;
  }

  template <class Consumer>
  std::size_t drain_in_order(Consumer& consumer) {
    for (Input& input : inputs_) {
      input.untaken = false;
    }
    std::size_t taken = 0;
    while (open_ > 0) {
      const auto [first, second] = first_two_places(taken);
      Input& input = inputs_[first.second];
      next_ordinal_ = first.first;
      const Item<T>* const head = input.reader.peek();
      if (head == nullptr || input.untaken) {
        break;
      }
      if (taken >= items_per_step) {
        input.untaken = true;
      } else if (ordinal_of(*head) > first.first) {
        continue;  // It came after the places were worked out.
      } else if (head->stamp.kind() == ItemKind::record) {
        taken += offer_records(first.second, records_before(second, first.second), consumer);
      } else {
        taken += offer_other(first.second, *head, consumer);
      }
    }
    return taken;
  }

  [[nodiscard]] static std::uint64_t ordinal_of(const Item<T>& item) noexcept {
    return item.stamp.kind() == ItemKind::end ? Stamp::end_ordinal : item.stamp.ordinal();
  }

  // Of the open inputs' next items. Skips are taken on the way, and added to `taken`.
  std::pair<Place, Place> first_two_places(std::size_t& taken) noexcept {
    Place first{~std::uint64_t{0}, 0};
    Place second = first;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      Input& input = inputs_[index];
      while (const Item<T>* const head = input.reader.peek()) {
        input.least_ordinal = std::max(input.least_ordinal, ordinal_of(*head));
        if (head->stamp.kind() != ItemKind::skip) {
          break;
        }
        input.reader.pop();
        ++taken;
      }
      if (const Place place{input.least_ordinal, index}; !input.ended) {
        second = std::min(second, std::max(first, place));
        first = std::min(first, place);
      }
    }
    return {first, second};
  }

  [[nodiscard]] Batch records_before(Place limit, std::size_t index) const noexcept {
    const auto is_before = [&](const Item<T>& item) {
      return Place{item.stamp.ordinal(), index} < limit;
    };
    // Inputs often take turns, so a long look would mostly be wasted.
    std::size_t wanted = 2;
    Batch batch = inputs_[index].reader.peek_records(wanted);
    while (batch.size() == wanted && wanted < largest_batch && is_before(batch.back())) {
      wanted *= 2;
      batch = inputs_[index].reader.peek_records(wanted);
    }
    return {batch.begin(), std::ranges::partition_point(batch, is_before)};
  }

  template <class Consumer>
  std::size_t offer_records(std::size_t index, Batch batch, Consumer& consumer) {
    Input& input = inputs_[index];
    const auto control = std::ranges::find_if(
        batch, [](const Item<T>& item) { return RecordTraits<T>::is_control(item.value); });
    if (control == batch.begin()) [[unlikely]] {
      return offer_other(index, *control, consumer);
    }
    batch = {batch.begin(), control};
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
    input.least_ordinal = std::max(input.least_ordinal, next_ordinal_);
    records_taken_ += taken;
    input.reader.pop(taken);
    return taken;
  }

  template <class Consumer>
  std::size_t offer_other(std::size_t index, const Item<T>& item, Consumer& consumer) {
    Input& input = inputs_[index];
    const ItemKind kind = item.stamp.kind();
    if (kind == ItemKind::record) {
      input.untaken = !consumer.take_control(index, item);
    } else if (kind == ItemKind::mark) {
      input.untaken = !consumer.take_mark(index, read_mark(item), item.stamp.ordinal());
    } else if (kind == ItemKind::end) {
      input.ended = consumer.take_end(index);
      input.untaken = !input.ended;
      open_ -= input.ended ? 1U : 0U;
    }
    if (input.untaken) {
      return 0;
    }
    input.reader.pop();
    return 1;
  }

  std::vector<Input> inputs_;
  std::size_t open_ = 0;
  std::size_t first_ = 0;
  std::uint64_t next_ordinal_ = 0;
  std::uint64_t records_taken_ = 0;
  bool in_order_ = false;
};

}  // namespace tapeline::detail
