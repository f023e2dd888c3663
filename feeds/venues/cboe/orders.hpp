#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <utility>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>

#include "feeds/io/bytes/huge_pages.hpp"
#include "feeds/io/input/order_table.hpp"
#include "feeds/venues/cboe/messages.hpp"

namespace tapeline::feeds::cboe {

/// The live orders of one unit, which give executions their symbols and prices.
///
/// An OrderTable has room for neither a symbol nor a price of 64 bits, so in place of its price an
/// order has the number of its Details. A delete then touches only the table. Any change may throw
/// TooManyOrders.
class Orders {
 public:
  struct Resting {
    Symbol symbol = blank_symbol;
    std::int64_t price = 0;  ///< In Trade::price_scale.
    std::uint32_t shares = 0;
    Side side = Side::unknown;
    bool is_price_sure = false;  ///< No modify can have been missed.
    bool is_from_spin = false;   ///< Its price is the one that a spin gave.
  };

  explicit Orders(std::pmr::memory_resource* memory);

  /// For a sound message about an order.
  [[gnu::always_inline]] void apply(Message message) {
    if (message.action() <= Action::remove) [[likely]] {
      add_or_remove(message);
    } else {
      change(message.bytes());
    }
  }

  [[nodiscard]] std::optional<Resting> find(std::uint64_t id) noexcept {
    const CompactOrder order = table_.terms_of(id);
    if (order.price == nowhere) {
      return std::nullopt;
    }
    const Details& details = details_[order.price];
    return Resting{details.symbol,
                   static_cast<std::int64_t>(details.price()) * price_unit,
                   order.shares,
                   order.side,
                   details.era() == era_ && details.price() != 0,
                   (details.terms & Details::from_spin) != 0};
  }

  /// Messages were missed. An order keeps its symbol and side for life, but not its price.
  void doubt_prices() noexcept;
  /// The orders that are here now are those of a spin.
  void mark_as_spun() noexcept;
  void clear();

  /// Each fetches what the next will need, and the last what find() will.
  void prefetch(std::uint64_t id) const noexcept { table_.prefetch(id); }
  void prefetch_details(std::uint64_t id) noexcept {
    detail::prefetch_ahead_to_write(details_.data(), table_.likely_price_of(id));
  }
  /// Does both in turn. Even a delete needs its details fetched, for the add that takes their
  /// place.
  void prefetch_in_stages(std::uint64_t id) noexcept {
    prefetch(id);
    prefetch_details(std::exchange(fetched_[fetches_++ % fetched_.size()], id));
  }

 private:
  static constexpr std::uint32_t nowhere = 0;
  static constexpr std::uint64_t price_mask = (std::uint64_t{1} << 47U) - 1;
  static_assert(highest_price <= price_mask);

  /// Its terms are one word and no bit-fields, so that an add can write them without reading first.
  struct Details {
    static constexpr std::uint64_t from_spin = price_mask + 1;
    static constexpr unsigned era_shift = 48;

    [[nodiscard]] static std::uint64_t terms_of(std::uint64_t price, std::uint64_t era) noexcept {
      return (price & price_mask) | (era << era_shift);
    }
    [[nodiscard]] std::uint64_t price() const noexcept { return terms & price_mask; }
    /// How many gaps had been seen when its price was.
    [[nodiscard]] std::uint64_t era() const noexcept { return terms >> era_shift; }

    Symbol symbol = 0;
    std::uint64_t terms = 0;
  };

  /// No processor can predict which of the two comes next, so there is no branch on that.
  [[gnu::always_inline]] void add_or_remove(Message message) {
    if (free_count_ == 0) [[unlikely]] {
      grow();
    }
    const auto adds = static_cast<std::uint32_t>(message.action() == Action::add);
    const std::uint32_t place = free_[free_count_ - 1] * adds;
    free_count_ -= adds;
    details_[place] = {message.symbol(), Details::terms_of(message.price(), era_)};
    release(
        table_.put_or_erase(adds != 0, message.order(), {place, message.shares(), message.side()}));
  }
  void release(std::uint32_t place) noexcept {
    free_[free_count_] = place;
    free_count_ += static_cast<std::size_t>(place != nowhere);
  }

  void change(std::string_view bytes);
  void grow();

  std::pmr::memory_resource* memory_;
  HugePages pages_;
  OrderTable table_;
  std::pmr::vector<Details> details_;  // The first is never an order's.
  /// A stack of the free places, as long as `details_`. Most orders end young, so its top is
  /// cached.
  std::pmr::vector<std::uint32_t> free_;
  std::size_t free_count_ = 0;
  std::array<std::uint64_t, 16> fetched_{};  // Orders whose details are to be fetched.
  std::size_t fetches_ = 0;
  std::uint16_t era_ = 1;
};

}  // namespace tapeline::feeds::cboe
