#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <span>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/quote.hpp>

namespace tapeline {

/// The price levels of one symbol on one venue, in any units. It never matches one side with the
/// other, so it may be locked or crossed.
///
/// Each side is a sorted array with its best price last. Most changes are near the top, and so
/// touch one cache line and move a few levels. It allocates only when a side is deeper than ever
/// before.
class Book {
 public:
  /// What became of one level.
  struct Change {
    std::int64_t size = 0;    ///< Its new total.
    std::uint32_t depth = 0;  ///< How many levels are better.
    bool changed = false;
    bool fell_short = false;  ///< More was taken than it had, so it has gone.
  };

  Book() noexcept : Book(std::pmr::get_default_resource()) {}
  /// The resource must outlive it.
  explicit Book(std::pmr::memory_resource* memory) noexcept : memory_(memory) {}
  Book(const Book&) = delete;
  Book& operator=(const Book&) = delete;
  Book(Book&& other) noexcept;
  Book& operator=(Book&& other) noexcept;
  ~Book();

  /// Adds to a level's size, or with a negative `size`, takes from it. Sides are `buy` or `sell`.
  Change add(Side side, std::int64_t price, std::int64_t size) {
    return change(side, price, [size](std::int64_t had) { return had + size; });
  }
  /// A size of 0 removes the level.
  Change set(Side side, std::int64_t price, std::int64_t size) {
    return change(side, price, [size](std::int64_t /*had*/) { return size; });
  }
  /// For a book that is rebuilt from a tape.
  void apply(const Level& level) { set(level.side, level.price, level.size); }
  void clear(Side side) noexcept { ladder(side).size = 0; }

  /// From the worst price to the best. Valid until the next change.
  [[nodiscard]] std::span<const PriceLevel> levels(Side side) const noexcept {
    return {ladder(side).levels, ladder(side).size};
  }
  [[nodiscard]] PriceLevel best(Side side) const noexcept {
    return levels(side).empty() ? PriceLevel{} : levels(side).back();
  }
  /// The first price at which the sizes from the best on make a round lot, and their sum.
  [[nodiscard]] PriceLevel round_lot(Side side, std::int64_t lot) const noexcept {
    const std::span<const PriceLevel> all = levels(side);
    std::int64_t sum = 0;
    for (std::size_t place = all.size(); place-- > 0;) {
      sum += all[place].size;
      if (sum >= lot) {
        return {all[place].price, sum};
      }
    }
    return {};
  }

  /// Fetches the top of a side. The book itself should be in the cache by then.
  void prefetch(Side side) const noexcept {
    const Ladder& its = ladder(side);
    detail::prefetch_ahead_to_write(its.levels, std::size_t{its.size} - 1);
    detail::prefetch_ahead_to_write(its.levels, std::size_t{its.size} - 5);
  }

 private:
  struct Ladder {
    PriceLevel* levels = nullptr;
    std::uint32_t size = 0;
    std::uint32_t capacity = 0;
  };

  [[nodiscard]] Ladder& ladder(Side side) noexcept { return sides_[side == Side::sell ? 1 : 0]; }
  [[nodiscard]] const Ladder& ladder(Side side) const noexcept {
    return sides_[side == Side::sell ? 1 : 0];
  }

  [[gnu::always_inline]] Change change(Side side, std::int64_t price, auto new_size) {
    constexpr std::uint32_t most_scanned = 16;
    Ladder& its = ladder(side);
    // Inverting the bits of the asks' prices lets both sides be searched without a branch on which.
    const std::int64_t flip = side == Side::sell ? -1 : 0;
    std::uint32_t end = its.size;  // The levels from here on are better.
    while (end > 0 && (its.levels[end - 1].price ^ flip) > (price ^ flip)) {
      if (its.size - --end == most_scanned) [[unlikely]] {
        end = search({its.levels, end}, price, flip);
        break;
      }
    }
    const bool is_there = end > 0 && its.levels[end - 1].price == price;
    const std::int64_t had = is_there ? its.levels[end - 1].size : 0;
    const std::int64_t size = new_size(had);
    const Change outcome{size > 0 ? size : 0, its.size - end, size != had && (is_there || size > 0),
                         size < 0};
    if (is_there && size > 0) {
      its.levels[end - 1].size = size;
    } else if (is_there) {
      erase(its, end - 1);
    } else if (size > 0) {
      insert(its, end, {price, size});
    }
    return outcome;
  }

  static void erase(Ladder& ladder, std::uint32_t place) noexcept {
    --ladder.size;
    std::memmove(ladder.levels + place, ladder.levels + place + 1,
                 (ladder.size - place) * sizeof(PriceLevel));
  }

  void insert(Ladder& ladder, std::uint32_t place, PriceLevel level) {
    if (ladder.size == ladder.capacity) [[unlikely]] {
      grow(ladder);
    }
    std::memmove(ladder.levels + place + 1, ladder.levels + place,
                 (ladder.size++ - place) * sizeof(PriceLevel));
    ladder.levels[place] = level;
  }

  /// How many of the levels are no better than `price`.
  [[nodiscard]] static std::uint32_t search(std::span<const PriceLevel> levels, std::int64_t price,
                                            std::int64_t flip) noexcept;
  void grow(Ladder& ladder);
  void release(const Ladder& ladder) noexcept;

  std::array<Ladder, 2> sides_{};
  std::pmr::memory_resource* memory_;
};

}  // namespace tapeline
