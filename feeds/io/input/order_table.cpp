#include "feeds/io/input/order_table.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::uint8_t count_limit = std::numeric_limits<std::uint8_t>::max();

bool is_odd_prime(std::uint64_t odd) noexcept {
  for (std::uint64_t divisor = 3; divisor * divisor <= odd; divisor += 2) {
    if (odd % divisor == 0) {
      return false;
    }
  }
  return true;
}

std::uint64_t prime_below(std::uint64_t even) noexcept {
  std::uint64_t prime = even - 1;
  while (!is_odd_prime(prime)) {
    prime -= 2;
  }
  return prime;
}

CompactOrder as_order(const RestingOrder& order) noexcept {
  return {static_cast<std::uint32_t>(order.price), order.size, order.side};
}

}  // namespace

FeedError TooManyOrders::at(const FeedInput& input, std::uint64_t offset) {
  return FeedError{input.name,
                   fmt::format("after byte {}: more orders are live at once than the 18 million "
                               "that fit. A real day has a few million, so its deletes may be "
                               "missing. Use the whole feed, and one day to a file.",
                               offset)};
}

// It holds from a quarter of an order to two and a quarter in each bucket. Above that, too many
// would spill.
OrderTable::OrderTable(unsigned bits, std::pmr::memory_resource* memory)
    : memory_(sizeof(OrderBucket) << bits,
              memory == std::pmr::get_default_resource() ? nullptr : memory),
      buckets_(static_cast<OrderBucket*>(memory_.data())),
      reciprocal_((~std::uint64_t{0} / prime_below(std::uint64_t{1} << bits)) + 1),
      shift_(64 - bits),
      least_size_(bits == fewest_bits ? 0 : (std::size_t{1} << bits) / 4),
      size_range_(std::size_t{2} << bits),
      spill_counts_(std::size_t{1} << bits, memory),
      spill_(memory, unguessable()) {}

std::optional<CompactOrder> OrderTable::reduce_spilled(std::uint64_t ref, std::uint32_t shares) {
  const std::optional<CompactOrder> order = remove_spilled(ref);
  if (order && order->shares > shares) {
    insert(ref, {order->price, order->shares - shares, order->side});
  }
  fit_to_size();
  return order;
}

std::uint32_t OrderTable::put_or_erase_anywhere(bool puts, std::uint64_t ref, CompactOrder order) {
  const std::optional<CompactOrder> removed = remove(ref);
  if (puts) {
    insert(ref, order);
  }
  fit_to_size();
  return removed ? removed->price : 0;
}

std::uint32_t OrderTable::resize_order_anywhere(std::uint64_t ref, std::uint32_t shares) {
  const std::optional<CompactOrder> order = remove(ref);
  if (order) {
    insert(ref, {order->price, shares, order->side});
  }
  return order ? order->price : 0;
}

std::optional<CompactOrder> OrderTable::find_spilled(std::uint64_t ref) noexcept {
  const RestingOrder* const order = spill_.find({ref});
  return order != nullptr ? std::optional(as_order(*order)) : std::nullopt;
}

std::optional<CompactOrder> OrderTable::remove_spilled(std::uint64_t ref) noexcept {
  const std::optional<RestingOrder> order =
      may_have_spilled(ref) ? spill_.take({ref}) : std::nullopt;
  if (order) {
    if (std::uint8_t& count = spill_counts_[index_of(ref)]; count != count_limit) {
      --count;
    }
    --size_;
  }
  return order ? std::optional(as_order(*order)) : std::nullopt;
}

void OrderTable::insert(std::uint64_t ref, CompactOrder order) {
  OrderBucket& bucket = buckets_[index_of(ref)];
  if (order.shares > OrderBucket::most_shares) {
    spill(ref, order);
  } else if (const unsigned free = bucket.free_slots(); free != 0) {
    bucket.write(first_of(free), ref, order.price, OrderBucket::state_of(order));
  } else {
    unsigned oldest = 0;
    for (unsigned slot = 1; slot < OrderBucket::slots; ++slot) {
      oldest = bucket.ref_at(slot) < bucket.ref_at(oldest) ? slot : oldest;
    }
    spill(bucket.ref_at(oldest), bucket.order_at(oldest));
    bucket.write(oldest, ref, order.price, OrderBucket::state_of(order));
  }
  ++size_;
}

void OrderTable::spill(std::uint64_t ref, CompactOrder order) {
  if (spill_.size() == most_spilled) {
    throw TooManyOrders();
  }
  spill_.put({ref}, {order.price, order.shares, order.side});
  highest_spilled_ = std::max(highest_spilled_, ref);
  if (std::uint8_t& count = spill_counts_[index_of(ref)]; count != count_limit) {
    ++count;
  }
}

void OrderTable::resize() {
  const auto bits = static_cast<unsigned>(64 - shift_);
  if (bits == most_bits && size_ >= least_size_) {
    throw TooManyOrders();
  }
  OrderTable next(size_ < least_size_ ? std::max(bits - 2, fewest_bits) : bits + 1,
                  spill_counts_.get_allocator().resource());
  for (const OrderBucket& bucket : std::span(buckets_, spill_counts_.size())) {
    for (unsigned used = ~bucket.free_slots() & 0xfU; used != 0; used &= used - 1) {
      next.insert(bucket.ref_at(first_of(used)), bucket.order_at(first_of(used)));
    }
  }
  spill_.for_each([&next](OrderMap::Key key, const RestingOrder& order) {
    next.insert(key.id, as_order(order));
  });
  *this = std::move(next);
}

}  // namespace tapeline::feeds
