#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// How many bytes at the front of `text` are whole, well-formed UTF-8.
[[nodiscard]] std::size_t utf8_prefix(std::string_view text) noexcept;
[[nodiscard]] inline bool is_utf8(std::string_view text) noexcept {
  return utf8_prefix(text) == text.size();
}
/// `text` with every byte that is not part of well-formed UTF-8 spelled as \xNN.
[[nodiscard]] std::string as_utf8(std::string_view text);
/// Appends Windows-1252 text as UTF-8. The five bytes that it leaves undefined are Latin-1.
void append_windows_1252(std::string& utf8, std::string_view text);

}  // namespace tapeline::feeds
