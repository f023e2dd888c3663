#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::feeds {

/// A value for each of the numbers that a venue gives its instruments. Real ones are small, and are
/// found with no hashing. Memory follows how many there are, whatever the numbers.
template <class Value>
class IndexTable {
 public:
  explicit IndexTable(std::pmr::memory_resource* memory)
      : near_(memory), far_(memory), values_(1, memory) {}

  /// Adds it if it is new. It stays where it is until another is added.
  [[nodiscard]] Value& operator[](std::uint32_t index) {
    std::uint32_t& place = index < near_.size() ? near_[index] : far_place(index);
    if (place == 0) [[unlikely]] {
      values_.emplace_back();
      place = static_cast<std::uint32_t>(values_.size() - 1);
    }
    return values_[place];
  }

  /// Null if it is not there, and also for some that are: it looks only where that is quick.
  [[nodiscard]] const Value* find(std::uint32_t index) const noexcept {
    return index < near_.size() && near_[index] != 0 ? &values_[near_[index]] : nullptr;
  }

  void prefetch(std::uint32_t index) const noexcept {
    if (index < near_.size()) {
      tapeline::detail::prefetch_ahead(values_.data(), near_[index]);
    }
  }

 private:
  [[gnu::noinline]] std::uint32_t& far_place(std::uint32_t index) {
    constexpr std::size_t near_for_each_value = 64;
    constexpr std::size_t always_near = 4096;
    const std::size_t size = std::bit_ceil(std::size_t{index} + 1);
    if (size > always_near + (near_for_each_value * values_.size())) {
      return far_[index];
    }
    near_.resize(size);
    for (const auto& [far_index, place] : far_) {
      if (far_index < size) {
        near_[far_index] = place;
      }
    }
    std::erase_if(far_, [size](const auto& entry) { return entry.first < size; });
    return near_[index];
  }

  // Places in `values_`, whose first is never used.
  std::pmr::vector<std::uint32_t> near_;
  std::pmr::unordered_map<std::uint32_t, std::uint32_t> far_;
  std::pmr::vector<Value> values_;
};

}  // namespace tapeline::feeds
