#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// Text that is written through a pointer, with one check for room and not one for each byte.
class TextBuffer {
 public:
  explicit TextBuffer(std::size_t capacity = 0) : bytes_(capacity) {}

  /// The space after the text, grown if need be. It is valid until the next call.
  [[nodiscard]] std::span<char> room(std::size_t at_least) {
    if (spare() < at_least) [[unlikely]] {
      bytes_.resize(std::max(2 * used_, used_ + at_least));
    }
    return {bytes_.data() + used_, spare()};
  }
  /// Makes the text stop at `end`, which lies in it or in the last room().
  void keep(const char* end) noexcept { used_ = static_cast<std::size_t>(end - bytes_.data()); }
  /// The text from `offset` on, to be changed in place.
  [[nodiscard]] std::span<char> after(std::size_t offset) noexcept {
    return {bytes_.data() + offset, used_ - offset};
  }
  void clear() noexcept { used_ = 0; }

  [[nodiscard]] std::size_t spare() const noexcept { return bytes_.size() - used_; }
  [[nodiscard]] std::string_view text() const noexcept { return {bytes_.data(), used_}; }

 private:
  std::vector<char> bytes_;
  std::size_t used_ = 0;
};

}  // namespace tapeline::feeds
