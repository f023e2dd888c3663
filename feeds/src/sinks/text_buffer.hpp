#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace tapeline::feeds {

/// Copies `text` and returns its end. It touches no byte beyond either range: what follows a row in
/// its block may be being written by another thread.
inline char* put_text(char* out, std::string_view text) noexcept {
  constexpr std::size_t move = 16;
  const std::size_t size = text.size();
  if (size >= move && size <= 4 * move) {
    // Moves that overlap cover every such size with no call and no branch to mispredict.
    const std::size_t last = size - move;
    const std::size_t second = std::min(move, last);
    const std::size_t third = std::min(2 * move, last);
    std::memcpy(out, text.data(), move);
    std::memcpy(out + second, text.data() + second, move);
    std::memcpy(out + third, text.data() + third, move);
    std::memcpy(out + last, text.data() + last, move);
  } else if (size > 0) {
    std::memcpy(out, text.data(), size);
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
