#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::feeds {

/// For a MarketImage: resting orders, each as the message that would add it now. An order is one
/// cache line of a table with linear probing. A view of a message lasts until the next change.
class RestingMessages {
 public:
  /// The messages have their shares at this offset, as 32 bits.
  RestingMessages(std::size_t shares_at, std::endian order) noexcept;

  /// It goes to the back of the queue, and loses whatever follows its first 47 bytes.
  std::span<char> put(std::uint64_t id, std::string_view message);
  /// Gives an order a new id at the back of the queue, and returns its message for the caller to
  /// change. Empty if there is no such order.
  [[nodiscard]] std::span<char> replace(std::uint64_t id, std::uint64_t new_id);
  void erase(std::uint64_t id) noexcept;
  void reduce(std::uint64_t id, std::uint32_t shares) noexcept;
  void clear() noexcept;

  /// Empty if there is no such order.
  [[nodiscard]] std::string_view find(std::uint64_t id) const noexcept;
  void prefetch(std::uint64_t id) const noexcept {
    tapeline::detail::prefetch_ahead(slots_.data(), home_of(id));
    tapeline::detail::prefetch_ahead(slots_.data(), home_of(id) + 1);
  }
  /// In the order of the queue.
  void append_to(std::vector<std::string>& messages) const;

 private:
  struct alignas(64) Slot {
    [[nodiscard]] bool is_free() const noexcept { return size == 0; }
    [[nodiscard]] std::string_view message() const noexcept { return {bytes.data(), size}; }

    std::uint64_t id = 0;
    std::uint64_t place = 0;  // In the queue.
    std::uint8_t size = 0;
    std::array<char, 47> bytes{};
  };

  [[nodiscard]] std::size_t home_of(std::uint64_t id) const noexcept {
    return ((id ^ seed_) * 0x9e37'79b9'7f4a'7c15U) >> shift_;
  }
  /// The slot that has the order, or else the free one that would. There must be slots.
  [[nodiscard]] std::size_t probe(std::uint64_t id) const noexcept;
  [[nodiscard]] Slot* slot_of(std::uint64_t id) noexcept;
  void vacate(Slot& slot) noexcept;
  void grow();

  std::size_t shares_at_;
  std::endian order_;
  std::uint64_t seed_;
  unsigned shift_ = 63;
  std::size_t size_ = 0;
  std::uint64_t puts_ = 0;
  std::vector<Slot> slots_;  // At most half are used.
};

}  // namespace tapeline::feeds
