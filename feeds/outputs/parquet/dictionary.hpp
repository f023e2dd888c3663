#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/core/names.hpp>

#include "feeds/io/bytes/append.hpp"

namespace tapeline::feeds::parquet {

/// Numbers distinct values from 0, in the order in which they first come.
class Numbering {
 public:
  /// The number of the value that has this key and for whose number `is_same` is true. If there is
  /// none, it is the next.
  [[nodiscard]] std::uint32_t number_of(std::int64_t key, const auto& is_same) {
    std::size_t at = home_of(key);
    for (; slots_[at] != 0; at = after(at)) {
      if (const std::uint32_t number = slots_[at] - 1; keys_[number] == key && is_same(number)) {
        return number;
      }
    }
    return add(key, at);
  }

  /// By number.
  [[nodiscard]] std::span<const std::int64_t> keys() const noexcept { return keys_; }

  void clear() noexcept {
    keys_.clear();
    std::ranges::fill(slots_, 0);
  }

 private:
  [[nodiscard]] std::size_t home_of(std::int64_t key) const noexcept {
    return (static_cast<std::uint64_t>(key) * 0x9e37'79b9'7f4a'7c15U) >> shift_;
  }
  [[nodiscard]] std::size_t after(std::size_t at) const noexcept {
    return (at + 1) & (slots_.size() - 1);
  }

  [[gnu::noinline]] std::uint32_t add(std::int64_t key, std::size_t at) {
    keys_.push_back(key);
    const auto count = static_cast<std::uint32_t>(keys_.size());
    slots_[at] = count;
    if (4 * keys_.size() > slots_.size()) {
      grow();
    }
    return count - 1;
  }

  void grow() {
    slots_.assign(2 * slots_.size(), 0);
    --shift_;
    for (std::uint32_t number = 0; number < keys_.size(); ++number) {
      std::size_t at = home_of(keys_[number]);
      while (slots_[at] != 0) {
        at = after(at);
      }
      slots_[at] = number + 1;
    }
  }

  std::vector<std::int64_t> keys_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(16);  // A number and 1, or 0.
  unsigned shift_ = 60;
};

/// Distinct values, end to end in Parquet's PLAIN encoding.
class Dictionary {
 public:
  /// Adds the text if it is new.
  [[nodiscard]] std::uint32_t index_of(std::string_view text) {
    const std::uint32_t index = numbering_.number_of(
        hash_of(text), [&](std::uint32_t other) { return text_at(other) == text; });
    if (index == size()) {
      wire::append_little<TextSize>(plain_, text.size());
      add(text);
    }
    return index;
  }
  /// For a value that is known to be new, and is already encoded. index_of() will not find it.
  void add(std::string_view bytes) {
    plain_ += bytes;
    starts_.push_back(plain_.size());
  }

  [[nodiscard]] std::size_t size() const noexcept { return starts_.size() - 1; }
  [[nodiscard]] std::string_view plain() const noexcept { return plain_; }
  [[nodiscard]] std::string_view plain_at(std::size_t index) const noexcept {
    return {plain_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }
  [[nodiscard]] std::string_view text_at(std::size_t index) const noexcept {
    return plain_at(index).substr(sizeof(TextSize));
  }

  void clear() noexcept {
    numbering_.clear();
    plain_.clear();
    starts_.erase(starts_.begin() + 1, starts_.end());
  }

 private:
  using TextSize = std::uint32_t;

  Numbering numbering_;
  std::string plain_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace tapeline::feeds::parquet
