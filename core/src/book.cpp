#include <algorithm>
#include <memory>
#include <utility>

#include <tapeline/core/book.hpp>

namespace tapeline {

Book::Book(Book&& other) noexcept
    : sides_(std::exchange(other.sides_, {})), memory_(other.memory_) {}

Book& Book::operator=(Book&& other) noexcept {
  std::swap(sides_, other.sides_);
  std::swap(memory_, other.memory_);
  return *this;
}

Book::~Book() {
  for (const Ladder& side : sides_) {
    release(side);
  }
}

std::uint32_t Book::search(std::span<const PriceLevel> levels, std::int64_t price,
                           std::int64_t flip) noexcept {
  const auto first_better = std::ranges::upper_bound(
      levels, price ^ flip, {}, [flip](const PriceLevel& level) { return level.price ^ flip; });
  return static_cast<std::uint32_t>(first_better - levels.begin());
}

void Book::grow(Ladder& ladder) {
  const std::uint32_t capacity = std::max(8U, 2 * ladder.capacity);
  PriceLevel* const levels =
      std::pmr::polymorphic_allocator<PriceLevel>(memory_).allocate(capacity);
  std::uninitialized_copy_n(ladder.levels, ladder.size, levels);
  release(std::exchange(ladder, {levels, ladder.size, capacity}));
}

void Book::release(const Ladder& ladder) noexcept {
  if (ladder.levels != nullptr) {
    std::pmr::polymorphic_allocator<PriceLevel>(memory_).deallocate(ladder.levels, ladder.capacity);
  }
}

}  // namespace tapeline
