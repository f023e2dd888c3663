#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/core/detail/prefetch.hpp>
#include <tapeline/core/names.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {

/// The numbers of the names seen lately. With a whole market's symbols nearly every trade brings
/// its name again, so it is laid out to stay in the cache: small slots, and the texts end to end.
class NameCache {
 public:
  /// A name that is ready to be looked for.
  struct Key {
    // NOLINTNEXTLINE(*-explicit-*): it stands for its name
    Key(std::string_view its_name) noexcept
        : name(its_name), hash(static_cast<std::uint32_t>(hash_of(name))) {}

    std::string_view name;
    std::uint32_t hash;
  };

  /// Each of these fetches what the next will need, and the last what find() will.
  void prefetch_slot(const Key& key) const noexcept {
    tapeline::detail::prefetch_ahead(slots_.data(), key.hash & mask());
  }
  void prefetch_entry(const Key& key) const noexcept {
    const std::size_t entry = slots_[key.hash & mask()].entry;
    tapeline::detail::prefetch_ahead(entries_.data(), entry);
    tapeline::detail::prefetch_ahead(entries_.data(), entry + head_size + key.name.size());
  }

  [[nodiscard]] std::optional<std::uint32_t> find(const Key& key) const noexcept {
    for (std::size_t index = key.hash; slots_[index & mask()].entry != 0; ++index) {
      const Slot slot = slots_[index & mask()];
      const char* const entry = &entries_[slot.entry];
      if (slot.hash == key.hash &&
          std::string_view(entry + head_size, wire::little<std::uint32_t>(entry + 4)) == key.name) {
        return wire::little<std::uint32_t>(entry);
      }
    }
    return std::nullopt;
  }

  /// The name must be new. When it is full it forgets all the others.
  void add(const Key& key, std::uint32_t number) {
    if (entries_.size() > most_bytes) {
      *this = {};
    }
    if (2 * ++size_ > slots_.size()) {
      for (const Slot old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (old.entry != 0) {
          place(old);
        }
      }
    }
    place({key.hash, static_cast<std::uint32_t>(entries_.size())});
    std::array<char, head_size> head{};
    wire::put_little(wire::put_little(head.data(), number),
                     static_cast<std::uint32_t>(key.name.size()));
    entries_.append(head.data(), head.size()).append(key.name);
  }

 private:
  static constexpr std::size_t head_size = 8;  // An entry is its number, its size and its text.
  static constexpr std::size_t most_bytes = std::size_t{64} << 20U;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t entry = 0;  ///< Its offset, or 0 in a free slot.
  };

  [[nodiscard]] std::size_t mask() const noexcept { return slots_.size() - 1; }

  void place(Slot slot) noexcept {
    std::size_t index = slot.hash;
    while (slots_[index & mask()].entry != 0) {
      ++index;
    }
    slots_[index & mask()] = slot;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::string entries_ = std::string(1, '\0');
  std::size_t size_ = 0;
};

}  // namespace tapeline::feeds
