#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <vector>

#include <tapeline/core/trade.hpp>

namespace tapeline::feeds::itch {

/// What an execution needs to know of a resting order.
struct Order {
  std::uint32_t price = 0;
  std::uint32_t shares = 0;
  Side side = Side::unknown;  ///< The order's own, not the aggressor's.

  friend bool operator==(const Order&, const Order&) = default;
};

/// The orders that have no place in the buckets of an OrderTable. It probes linearly from a hash
/// with a random seed, so no choice of references can crowd it, and it leaves no tombstones.
class SpillTable {
 public:
  explicit SpillTable(std::pmr::memory_resource* memory) : slots_(memory) {}

  /// `ref` must not be in it.
  void insert(std::uint64_t ref, Order order);
  std::optional<Order> take(std::uint64_t ref) noexcept;

  /// In an order that differs from run to run.
  void for_each(auto&& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.used) {
        visit(slot.ref, slot.order);
      }
    }
    if (newest_.used) {
      visit(newest_.ref, newest_.order);
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return slots_.size() * sizeof(Slot); }

 private:
  struct Slot {
    std::uint64_t ref = 0;
    Order order{};
    bool used = false;
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t ref) const noexcept;
  [[nodiscard]] std::size_t wrapped(std::size_t index) const noexcept {
    return index & (slots_.size() - 1);
  }
  void place(const Slot& slot) noexcept;
  void grow();

  std::pmr::vector<Slot> slots_;
  Slot newest_;  // It is placed by the next insert(), when its home is in the cache.
  std::size_t size_ = 0;
  std::uint64_t seed_ = 0;
};

}  // namespace tapeline::feeds::itch
