#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// Copies from `width` to four times `width` bytes. The moves overlap, so there is no call and no
/// branch to mispredict.
template <std::size_t width>
void copy_in_four_moves(char* out, std::string_view text) noexcept {
  const std::size_t last = text.size() - width;
  const auto move = [&](std::size_t at) { std::memcpy(out + at, text.data() + at, width); };
  move(0);
  move(std::min(width, last));
  move(std::min(2 * width, last));
  move(last);
}

/// Copies `text` and returns its end. It touches no byte beyond either range: another thread may
/// be writing what follows a row in its block.
[[gnu::always_inline]] inline char* put_text(char* out, std::string_view text) noexcept {
  const std::size_t size = text.size();
  if (size > 64) {
    std::memcpy(out, text.data(), size);
  } else if (size >= 16) {
    copy_in_four_moves<16>(out, text);
  } else if (size >= 4) {
    copy_in_four_moves<4>(out, text);
  } else if (size >= 1) {
    copy_in_four_moves<1>(out, text);
  }
  return out + size;
}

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
  /// Extends the text to `end`, which lies in the last room().
  void keep(const char* end) noexcept { used_ = static_cast<std::size_t>(end - bytes_.data()); }
  void clear() noexcept { used_ = 0; }

  [[nodiscard]] std::size_t spare() const noexcept { return bytes_.size() - used_; }
  [[nodiscard]] std::string_view text() const noexcept { return {bytes_.data(), used_}; }

 private:
  std::vector<char> bytes_;
  std::size_t used_ = 0;
};

}  // namespace tapeline::feeds
