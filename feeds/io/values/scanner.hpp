#pragma once

#include <algorithm>
#include <string_view>

#include "feeds/io/values/digit_words.hpp"

namespace tapeline::feeds::values {

inline constexpr std::string_view no_break_space = "\u00a0";
inline constexpr std::string_view narrow_space = "\u202f";
inline constexpr std::string_view minus_sign = "\u2212";

[[nodiscard]] constexpr char to_lower(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

[[nodiscard]] constexpr bool is_letter(char letter) noexcept {
  return to_lower(letter) >= 'a' && to_lower(letter) <= 'z';
}

/// Whether `text` is the lower-case `word`, in any case.
[[nodiscard]] constexpr bool spells(std::string_view text, std::string_view word) noexcept {
  return std::ranges::equal(text, word, {}, to_lower);
}

/// Takes pieces from the front of a text. Copy it to look ahead.
struct Scanner {
  std::string_view rest;

  [[nodiscard]] constexpr bool done() const noexcept { return rest.empty(); }

  constexpr bool take(std::string_view piece) noexcept {
    const bool found = rest.starts_with(piece);
    rest.remove_prefix(found ? piece.size() : 0);
    return found;
  }

  /// The letter taken, or '\0'.
  constexpr char take_one_of(std::string_view letters) noexcept {
    if (done() || std::ranges::find(letters, rest.front()) == letters.end()) {
      return '\0';
    }
    const char letter = rest.front();
    rest.remove_prefix(1);
    return letter;
  }

  constexpr std::string_view take_while(auto wanted) noexcept {
    const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, wanted));
    rest.remove_prefix(run.size());
    return run;
  }

  constexpr std::string_view take_digits() noexcept { return take_while(is_digit); }
  constexpr std::string_view take_letters() noexcept { return take_while(is_letter); }

  constexpr bool take_spaces() noexcept {
    bool found = false;
    while (take_one_of(" \t") != '\0' || take(no_break_space) || take(narrow_space)) {
      found = true;
    }
    return found;
  }

  /// 1 or -1, or 0 if there is no sign.
  constexpr int take_sign() noexcept {
    if (take("-") || take(minus_sign)) {
      return -1;
    }
    return take("+") ? 1 : 0;
  }
};

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) noexcept {
  if (!text.empty() && is_digit(text.front()) && is_digit(text.back())) [[likely]] {
    return text;
  }
  Scanner scanner{text};
  scanner.take_spaces();
  text = scanner.rest;
  while (true) {
    if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else if (text.ends_with(narrow_space)) {
      text.remove_suffix(narrow_space.size());
    } else {
      return text;
    }
  }
}

}  // namespace tapeline::feeds::values
