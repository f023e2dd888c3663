#pragma once

// What the options feeds say about their channels, as a Protocol asks it.

#include <string_view>

namespace tapeline::feeds::phlx {

/// The last system event.
[[nodiscard]] constexpr bool is_close(std::string_view message) noexcept {
  return message.starts_with('S') && ((message.size() == 12 && message[11] == 'C') ||
                                      (message.size() == 8 && message[5] == 'C'));
}

/// PHLX sends its clock, events, directory and halts to trade and quote channels alike. The lengths
/// tell those from ITCH's messages of the same letters.
[[nodiscard]] constexpr bool is_common(std::string_view message) noexcept {
  switch (message.front()) {
    case 'S':
    case 'T':
    case 'M':
    case 'm':
      return true;
    case 'D':
    case 'R':
      return message.size() == 39 || message.size() == 40;
    case 'H':
      return message.size() == 10 || message.size() == 16;
    case 'O':
      return message.size() == 10;
    case 'L':
      return message.size() == 13;
    default:
      return false;
  }
}

}  // namespace tapeline::feeds::phlx
