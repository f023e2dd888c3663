#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

namespace tapeline::detail {

/// Some of the numbers below a bound, in the order they were added. Its work follows how many it
/// holds and not the bound, and it never allocates once it is made.
class IndexSet {
 public:
  explicit IndexSet(std::size_t bound,
                    std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : members_(bound, memory), is_member_(bound, memory) {}

  void add(std::uint32_t index) noexcept {
    if (is_member_[index] == 0) {
      is_member_[index] = 1;
      members_[size_++] = index;
    }
  }

  [[nodiscard]] bool contains(std::uint32_t index) const noexcept { return is_member_[index] != 0; }

  [[nodiscard]] std::span<const std::uint32_t> members() const noexcept {
    return {members_.data(), size_};
  }

  void clear() noexcept {
    for (const std::uint32_t index : members()) {
      is_member_[index] = 0;
    }
    size_ = 0;
  }

 private:
  std::pmr::vector<std::uint32_t> members_;
  std::pmr::vector<std::uint32_t> is_member_;  // Not bytes, whose stores could alias anything.
  std::size_t size_ = 0;
};

}  // namespace tapeline::detail
