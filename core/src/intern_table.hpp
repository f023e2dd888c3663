#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <type_traits>

namespace tapeline::detail {

/// Every access that an InternTable makes to shared memory. The model checker swaps in its own.
struct InternMemory {
  template <class Word>
  static Word load(const Word& word, std::memory_order order) noexcept {
    // C++20 has no atomic_ref<const T>.
    return std::atomic_ref(const_cast<Word&>(word)).load(order);
  }
  /// Stores `value` if the word is 0, and returns what it holds afterwards. Release pairs with the
  /// acquire of each load and of a claim that fails: whoever sees a link sees what it leads to.
  template <class Word>
  static Word claim(Word& word, Word value) noexcept {
    Word found{};
    return std::atomic_ref(word).compare_exchange_strong(found, value, std::memory_order_acq_rel)
               ? value
               : found;
  }
  static std::uint32_t take_number(std::uint32_t& count) noexcept {
    return std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed);
  }
  static void read(const auto& /*value*/) noexcept {}
  static void write(const auto& /*value*/) noexcept {}
};

/// Numbers values, with no lock. They are found through a trie of their hashes, which never needs
/// to be rebuilt, and lie in segments that double in size, so nothing ever moves.
///
/// Threads: any. Two that add one value at once agree on its number, and one number goes unused.
template <class T, std::size_t most, unsigned root_bits, class Memory = InternMemory>
class InternTable {
 public:
  /// It needs no ordering of its own: whatever brought the number also brought the value.
  [[nodiscard]] const T& operator[](std::uint32_t number) const noexcept {
    const Node& found = node(number);
    Memory::read(found.value);
    return found.value;
  }

  /// The number of the value for which `is_it` holds. If there is none, it adds what `make` gives.
  /// Empty if that is empty, or the table is full.
  [[nodiscard]] std::optional<std::uint32_t> find_or_add(std::uint64_t hash, const auto& is_it,
                                                         const auto& make,
                                                         std::pmr::memory_resource& memory) {
    const auto check = static_cast<std::uint32_t>(hash >> 32U);
    std::optional<std::uint32_t> made;
    std::uint32_t* link = &roots_[hash % roots_.size()];
    for (hash >>= root_bits;; hash /= branches) {
      std::uint32_t found = Memory::load(*link, std::memory_order_acquire);
      if (found == 0) {
        made = made ? made : append(check, make, memory);
        if (!made) {
          return std::nullopt;
        }
        found = Memory::claim(*link, *made + 1);
        if (found == *made + 1) {
          return made;
        }
      }
      Node& next = node(found - 1);
      if (next.check == check && is_it((*this)[found - 1])) {
        return found - 1;
      }
      link = &next.links[hash % branches];
    }
  }

 private:
  static_assert(std::is_trivially_destructible_v<T>);
  static constexpr std::size_t first_size = 16;
  static constexpr std::size_t branches = 4;

  struct Node {
    T value;
    std::uint32_t check = 0;
    std::array<std::uint32_t, branches> links{};  // Numbers from 1.
  };

  struct Place {
    std::size_t segment;
    std::size_t offset;
  };

  static constexpr Place place_of(std::size_t number) noexcept {
    const std::size_t segment = std::bit_width((number + first_size) / (2 * first_size));
    return {segment, number + first_size - (first_size << segment)};
  }

  [[nodiscard]] Node& node(std::uint32_t number) const noexcept {
    const auto [segment, offset] = place_of(number);
    return Memory::load(segments_[segment], std::memory_order_relaxed)[offset];
  }

  std::optional<std::uint32_t> append(std::uint32_t check, const auto& make,
                                      std::pmr::memory_resource& memory) {
    const std::optional<T> value =
        Memory::load(count_, std::memory_order_relaxed) < most ? make() : std::nullopt;
    const std::uint32_t number = value ? Memory::take_number(count_) : most;
    if (number >= most) {
      return std::nullopt;
    }
    const auto [segment, offset] = place_of(number);
    Node* nodes = Memory::load(segments_[segment], std::memory_order_acquire);
    if (nodes == nullptr) {
      nodes = Memory::claim(
          segments_[segment],
          std::pmr::polymorphic_allocator<Node>(&memory).allocate(first_size << segment));
    }
    Memory::write(std::construct_at(nodes + offset, Node{*value, check})->value);
    return number;
  }

  std::array<Node*, place_of(most - 1).segment + 1> segments_{};
  std::array<std::uint32_t, std::size_t{1} << root_bits> roots_{};
  std::uint32_t count_ = 0;
};

}  // namespace tapeline::detail
