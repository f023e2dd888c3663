#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tapeline/core/names.hpp>

namespace tapeline::feeds {

/// The numbers of the names seen so far. With a whole market's symbols nearly every trade brings
/// its name again, and a slot that holds its text costs one cache miss where a node costs three.
class NameCache {
 public:
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) {
    if (!fits(name)) [[unlikely]] {
      const auto found = others_.find(std::string(name));
      return found != others_.end() ? std::optional(found->second) : std::nullopt;
    }
    const Slot& slot = slot_for(name);
    return slot.size > 0 ? std::optional(slot.number) : std::nullopt;
  }

  /// The name must be new.
  void add(std::string_view name, std::uint32_t number) {
    if (!fits(name)) {
      others_.emplace(name, number);
      return;
    }
    if (2 * ++used_ > slots_.size()) {
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (old.size > 0) {
          slot_for(old.name()) = old;
        }
      }
    }
    Slot& slot = slot_for(name);
    slot = {number, static_cast<std::uint8_t>(name.size())};
    std::ranges::copy(name, slot.text.begin());
  }

  [[nodiscard]] std::size_t size() const noexcept { return used_ + others_.size(); }

 private:
  struct alignas(64) Slot {
    std::uint32_t number = 0;
    std::uint8_t size = 0;  ///< 0 in a free slot.
    std::array<char, 59> text{};

    [[nodiscard]] std::string_view name() const noexcept { return {text.data(), size}; }
  };

  static bool fits(std::string_view name) noexcept {
    return !name.empty() && name.size() <= sizeof(Slot::text);
  }
  Slot& slot_for(std::string_view name) noexcept {
    for (auto index = static_cast<std::size_t>(hash_of(name));; ++index) {
      Slot& slot = slots_[index & (slots_.size() - 1)];
      if (slot.size == 0 || slot.name() == name) {
        return slot;
      }
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t used_ = 0;
  std::unordered_map<std::string, std::uint32_t> others_;
};

}  // namespace tapeline::feeds
