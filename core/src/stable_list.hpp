#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <type_traits>

namespace tapeline::detail {

/// Is told of each access to a list. The model checker swaps in its own.
struct Unwatched {
  static void read(const auto& /*value*/) noexcept {}
  static void write(const auto& /*value*/) noexcept {}
};

/// A list in segments that double in size, so that growing writes nothing that a reader of an
/// earlier element looks at. Readers need no atomics: whatever brought them the index also brought
/// the element.
template <class T, std::size_t most, class Watcher = Unwatched>
class StableList {
 public:
  [[nodiscard]] const T& operator[](std::size_t index) const noexcept {
    const auto [segment, offset] = place_of(index);
    Watcher::read(segments_[segment]);
    Watcher::read(segments_[segment][offset]);
    return segments_[segment][offset];
  }

  /// `index` is the number of elements so far.
  void append(std::size_t index, const T& value, std::pmr::memory_resource& memory) {
    const auto [segment, offset] = place_of(index);
    Watcher::read(segments_[segment]);
    if (segments_[segment] == nullptr) {
      Watcher::write(segments_[segment]);
      segments_[segment] =
          std::pmr::polymorphic_allocator<T>(&memory).allocate(first_size << segment);
    }
    Watcher::write(*std::construct_at(segments_[segment] + offset, value));
  }

 private:
  static_assert(std::is_trivially_destructible_v<T>);
  static constexpr std::size_t first_size = 16;

  struct Place {
    std::size_t segment;
    std::size_t offset;
  };
  static constexpr Place place_of(std::size_t index) noexcept {
    const std::size_t segment = std::bit_width((index + first_size) / (2 * first_size));
    return {segment, index + first_size - (first_size << segment)};
  }

  std::array<T*, place_of(most - 1).segment + 1> segments_{};
};

}  // namespace tapeline::detail
