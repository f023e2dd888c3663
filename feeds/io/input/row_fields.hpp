#pragma once

// CSV that we wrote ourselves: a Row's text, or the lines that an output is given. It is known to
// be well formed, so it is split without a parser.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// Removes a field, and the comma or line feed after it, from the front of `text`. The value is a
/// view of `text`, or else of `spelling` if it had quotes.
[[nodiscard]] inline std::string_view take_own_field(std::string_view& text,
                                                     std::string& spelling) {
  std::size_t end = 0;
  std::string_view value;
  if (text.starts_with('"')) [[unlikely]] {
    for (spelling.clear(); end < text.size() && text[end] == '"';) {
      const std::size_t close = std::min(text.find('"', end + 1), text.size());
      spelling.append(end == 0 ? 0 : 1, '"').append(text.substr(end + 1, close - end - 1));
      end = close + 1;
    }
    value = spelling;
  } else {
    while (end < text.size() && text[end] != ',' && text[end] != '\n') {
      ++end;
    }
    value = text.substr(0, end);
  }
  text.remove_prefix(std::min(end + 1, text.size()));
  return value;
}

}  // namespace tapeline::feeds
