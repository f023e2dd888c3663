#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string_view>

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

/// A few letters that are copied in one move, whatever their number.
class ShortText {
 public:
  static constexpr std::size_t room = 16;

  constexpr ShortText() = default;
  /// Together they must be shorter than `room`.
  constexpr ShortText(std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) {
      for (const char letter : part) {
        letters_.at(size_++) = letter;
      }
    }
  }

  /// It needs `room` bytes, and returns the text's end.
  char* put(char* out) const noexcept {
    std::memcpy(out, this, room);
    return out + size_;
  }

 private:
  std::array<char, room - 1> letters_{};
  std::uint8_t size_ = 0;
};

}  // namespace tapeline::feeds
