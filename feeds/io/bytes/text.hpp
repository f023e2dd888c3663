#pragma once

#include <string>
#include <string_view>

namespace tapeline::feeds {

/// `text` without the spaces, tabs and no-break spaces around it.
[[nodiscard]] inline std::string_view trimmed(std::string_view text) noexcept {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_space(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_space(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

/// A name as it is compared: in lower case, with no spaces around it.
[[nodiscard]] inline std::string folded(std::string_view name) {
  std::string lower(trimmed(name));
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return lower;
}

}  // namespace tapeline::feeds
