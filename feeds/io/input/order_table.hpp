#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/order_map.hpp>

#include "feeds/io/bytes/zeroed_pages.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/order_bucket.hpp"

namespace tapeline::feeds {

/// What an OrderTable throws when it is full. The order may or may not have been stored.
struct TooManyOrders : std::exception {
  [[nodiscard]] static FeedError at(const FeedInput& input, std::uint64_t offset);
};

/// The live orders of a day, by reference. Any reference and any values are kept exactly.
///
/// An order's bucket is its reference modulo a prime, so rising references walk through memory and
/// regular strides fill it evenly. Nothing probes further: a full bucket sends its oldest order,
/// the least likely to be touched again, to an OrderMap. The worst references therefore cost a
/// constant factor. The table grows and shrinks with the number of orders.
class OrderTable {
 public:
  explicit OrderTable(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : OrderTable(fewest_bits, memory) {}

  /// Removes any order with this reference, and if `puts`, stores `order` in its place. No
  /// processor can predict whether an add or a delete comes next, so they share a path with no
  /// branch on that. Returns the price of the order that was removed, or 0.
  [[gnu::always_inline]] std::uint32_t put_or_erase(bool puts, std::uint64_t ref,
                                                    CompactOrder order) {
    const std::uint32_t if_puts = 0U - static_cast<std::uint32_t>(puts);
    OrderBucket& bucket = buckets_[index_of(ref)];
    const unsigned found = bucket.slots_of(ref);
    const unsigned usable = (bucket.free_slots() & if_puts) | (found & ~if_puts);
    const std::uint32_t unusual = (found | (order.shares & ~OrderBucket::most_shares)) & if_puts;
    if (usable == 0 || unusual != 0 || may_have_spilled(ref, if_puts)) [[unlikely]] {
      return put_or_erase_anywhere(puts, ref, order);
    }
    const std::uint32_t removed = bucket.price[first_of(usable)] & ~if_puts;
    bucket.write(first_of(usable), ref, order.price, OrderBucket::state_of(order) & if_puts);
    size_ += (2 * static_cast<std::size_t>(puts)) - 1;
    fit_to_size();
    return removed;
  }

  /// One that is not there has no side and no shares.
  [[nodiscard, gnu::always_inline]] CompactOrder terms_of(std::uint64_t ref) noexcept {
    const OrderBucket& bucket = buckets_[index_of(ref)];
    if (const unsigned found = bucket.slots_of(ref); found != 0) {
      return bucket.order_at(first_of(found));
    }
    return may_have_spilled(ref) ? find_spilled(ref).value_or(CompactOrder{}) : CompactOrder{};
  }

  /// Removes the order and returns it.
  std::optional<CompactOrder> take(std::uint64_t ref) {
    const std::optional<CompactOrder> order = remove(ref);
    fit_to_size();
    return order;
  }

  /// Takes shares from the order, and removes it if none are left. Returns it as it was.
  [[gnu::always_inline]] std::optional<CompactOrder> reduce(std::uint64_t ref,
                                                            std::uint32_t shares) {
    OrderBucket& bucket = buckets_[index_of(ref)];
    const unsigned found = bucket.slots_of(ref);
    if (found == 0) [[unlikely]] {
      return reduce_spilled(ref, shares);
    }
    const CompactOrder order = bucket.order_at(first_of(found));
    const std::uint32_t stays = order.shares > shares ? 1 : 0;
    bucket.state[first_of(found)] =
        OrderBucket::state_of({order.price, order.shares - shares, order.side}) * stays;
    size_ -= 1 - stays;
    fit_to_size();
    return order;
  }

  /// Gives the order so many shares, which may be 0, and returns its price. That is 0 if there is
  /// no such order.
  [[gnu::always_inline]] std::uint32_t resize_order(std::uint64_t ref, std::uint32_t shares) {
    OrderBucket& bucket = buckets_[index_of(ref)];
    const unsigned found = bucket.slots_of(ref);
    if (found == 0 || shares > OrderBucket::most_shares) [[unlikely]] {
      return resize_order_anywhere(ref, shares);
    }
    const CompactOrder order = bucket.order_at(first_of(found));
    bucket.state[first_of(found)] = OrderBucket::state_of({order.price, shares, order.side});
    return order.price;
  }

  /// For fetching what an order's price stands for. It is 0 if the order is not in its bucket.
  [[nodiscard]] std::uint32_t likely_price_of(std::uint64_t ref) const noexcept {
    const OrderBucket& bucket = buckets_[index_of(ref)];
    const unsigned found = bucket.slots_of(ref);
    return bucket.price[first_of(found | 8U)] * static_cast<std::uint32_t>(found != 0);
  }

  /// Not __builtin_prefetch: g++ takes a function that holds nothing else for dead code.
  void prefetch(std::uint64_t ref) const noexcept {
    tapeline::detail::prefetch_ahead_to_write(buckets_, index_of(ref));
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t spilled() const noexcept { return spill_.size(); }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return (spill_counts_.size() * (sizeof(OrderBucket) + 1)) + spill_.bytes();
  }

 private:
  static constexpr unsigned fewest_bits = 6;
  /// They hold 18,874,368 orders in 512 MiB.
  static constexpr unsigned most_bits = 23;
  static constexpr std::size_t most_spilled = std::size_t{1} << 22U;

  OrderTable(unsigned bits, std::pmr::memory_resource* memory);

  [[nodiscard]] static unsigned first_of(unsigned slots) noexcept {
    return static_cast<unsigned>(std::countr_zero(slots));
  }
  [[nodiscard]] std::size_t index_of(std::uint64_t ref) const noexcept {
    return (ref * reciprocal_) >> shift_;
  }
  /// False if `mask` is 0.
  [[nodiscard]] bool may_have_spilled(std::uint64_t ref, std::uint32_t mask = ~0U) const noexcept {
    return (static_cast<std::uint32_t>(ref <= highest_spilled_) & mask) != 0 &&
           spill_counts_[index_of(ref)] != 0;
  }

  std::optional<CompactOrder> remove(std::uint64_t ref) noexcept {
    OrderBucket& bucket = buckets_[index_of(ref)];
    const unsigned found = bucket.slots_of(ref);
    if (found == 0) [[unlikely]] {
      return remove_spilled(ref);
    }
    const CompactOrder order = bucket.order_at(first_of(found));
    bucket.state[first_of(found)] = 0;
    --size_;
    return order;
  }
  void fit_to_size() {
    if (size_ - least_size_ > size_range_) [[unlikely]] {
      resize();
    }
  }

  std::uint32_t put_or_erase_anywhere(bool puts, std::uint64_t ref, CompactOrder order);
  std::uint32_t resize_order_anywhere(std::uint64_t ref, std::uint32_t shares);
  std::optional<CompactOrder> reduce_spilled(std::uint64_t ref, std::uint32_t shares);
  std::optional<CompactOrder> find_spilled(std::uint64_t ref) noexcept;
  std::optional<CompactOrder> remove_spilled(std::uint64_t ref) noexcept;
  /// `ref` must not be in the table.
  void insert(std::uint64_t ref, CompactOrder order);
  void spill(std::uint64_t ref, CompactOrder order);
  void resize();

  ZeroedPages memory_;
  OrderBucket* buckets_;
  std::uint64_t reciprocal_;  ///< 2^64 over the prime: a product's top bits are the remainder.
  std::uint64_t shift_;
  std::size_t size_ = 0;
  std::size_t least_size_;
  std::size_t size_range_;
  std::uint64_t highest_spilled_ = 0;
  /// How many of each bucket's orders have spilled. A count that reaches its limit stays there.
  std::pmr::vector<std::uint8_t> spill_counts_;
  OrderMap spill_;
};

}  // namespace tapeline::feeds
