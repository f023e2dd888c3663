#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline {

/// An order in a book, in its feed's units.
struct RestingOrder {
  std::int64_t price = 0;
  std::uint32_t size = 0;
  Side side = Side::unknown;  ///< Its own, and not an aggressor's.

  friend bool operator==(const RestingOrder&, const RestingOrder&) = default;
};

/// The resting orders of many books. It probes linearly, and leaves no tombstones. It allocates
/// only to hold more than ever before.
class OrderMap {
 public:
  /// Most venues keep an id unique only within its symbol.
  struct Key {
    std::uint64_t id = 0;
    std::uint32_t book = 0;

    friend bool operator==(const Key&, const Key&) = default;
  };

  /// No choice of ids can crowd it, if `seed` cannot be guessed. The resource must outlive it.
  explicit OrderMap(std::pmr::memory_resource* memory = std::pmr::get_default_resource(),
                    std::uint64_t seed = 0)
      : slots_(memory), seed_(seed) {}

  /// Returns the order that it takes the place of, if any.
  std::optional<RestingOrder> put(Key key, const RestingOrder& order);
  /// Removes the order, and returns it.
  std::optional<RestingOrder> take(Key key) noexcept;
  /// Valid until the next put() or take().
  [[nodiscard]] RestingOrder* find(Key key) noexcept {
    Slot* const slot = size_ == 0 ? nullptr : &slots_[place_of(key)];
    return slot != nullptr && slot->is_used ? &slot->order : nullptr;
  }

  void prefetch(Key key) const noexcept {
    const std::size_t home = home_of(key);
    detail::prefetch_ahead_to_write(slots_.data(), home);
    detail::prefetch_ahead_to_write(slots_.data(), home + 2);
  }

  /// In an order that depends on the seed.
  void for_each(auto&& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.is_used) {
        visit(slot.key(), slot.order);
      }
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return slots_.size() * sizeof(Slot); }

 private:
  struct alignas(32) Slot {
    [[nodiscard]] Key key() const noexcept { return {id, book}; }

    std::uint64_t id = 0;
    std::uint32_t book = 0;
    bool is_used = false;
    RestingOrder order{};
  };

  [[nodiscard]] std::size_t wrapped(std::size_t place) const noexcept {
    return place & (slots_.size() - 1);
  }

  [[nodiscard]] std::size_t home_of(Key key) const noexcept {
    constexpr std::uint64_t odd = 0x9e37'79b9'7f4a'7c15;
    std::uint64_t mixed = key.id ^ seed_;
    mixed = ((mixed ^ (mixed >> 32U)) * odd) + key.book;
    mixed = (mixed ^ (mixed >> 29U)) * odd;
    return wrapped(mixed ^ (mixed >> 32U));
  }

  /// Of the order, or of the free slot where it belongs. There must be slots.
  [[nodiscard]] std::size_t place_of(Key key) const noexcept {
    std::size_t place = home_of(key);
    while (slots_[place].is_used && slots_[place].key() != key) {
      place = wrapped(place + 1);
    }
    return place;
  }

  void grow();

  std::pmr::vector<Slot> slots_;
  std::size_t size_ = 0;
  std::uint64_t seed_;
};

}  // namespace tapeline
