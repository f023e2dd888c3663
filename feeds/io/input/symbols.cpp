// Every spelling is first turned into NYSE's, a root and a run of suffix words such as PRAWI.

#include "feeds/io/input/symbols.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

namespace tapeline::feeds {
namespace {

struct Suffix {
  std::string_view nyse;
  std::string_view nasdaq;
};

constexpr std::array<Suffix, 3> securities{{{"PR", "-"}, {"WS", "+"}, {"RT", "^"}}};
constexpr std::array<Suffix, 7> states{
    {{"WI", "#"}, {"WD", "$"}, {"CL", "*"}, {"CV", "%"}, {"PP", "@"}, {"EC", "!"}, {"TEST", "~"}}};

constexpr bool is_capital(char letter) noexcept { return letter >= 'A' && letter <= 'Z'; }

/// Moves one of `words` from the front of `rest` to the end of `spelled`.
bool take(std::span<const Suffix> words, std::string_view& rest, std::string& spelled) {
  const auto word =
      std::ranges::find_if(words, [&](const Suffix& one) { return rest.starts_with(one.nyse); });
  if (word == words.end()) {
    return false;
  }
  spelled += word->nasdaq;
  rest.remove_prefix(word->nyse.size());
  return true;
}

std::optional<std::string> with_states(std::string spelled, std::string_view rest) {
  while (take(states, rest, spelled)) {
  }
  return rest.empty() ? std::optional(spelled) : std::nullopt;
}

/// A suffix is a kind of security, a class and some states, each of which may be absent.
std::optional<std::string> suffix_for(std::string_view rest) {
  std::string spelled;
  const bool is_common = !take(securities, rest, spelled);
  if (std::optional<std::string> classless = with_states(spelled, rest)) {
    return classless;
  }
  if (!is_capital(rest.front())) {
    return std::nullopt;
  }
  if (is_common && rest.front() == 'U') {
    return with_states("=", rest.substr(1));
  }
  return with_states(spelled + (is_common ? "." : "") + rest.front(), rest.substr(1));
}

std::string in_nyse_words(std::string_view suffix) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  std::string words;
  for (; !suffix.empty(); suffix.remove_prefix(1)) {
    const char letter = suffix.front();
    if (suffix.starts_with(no_break_space)) {
      suffix.remove_prefix(1);
    } else if (letter == 'p' || letter == 'r' || letter == 'w') {
      words += letter == 'p' ? "PR" : std::string_view(letter == 'r' ? "RT" : "WI");
    } else if (letter != ' ' && letter != '.' && letter != '/') {
      words += letter;
    }
  }
  return words;
}

}  // namespace

std::string nasdaq_spelling(std::string_view symbol) {
  const auto root =
      static_cast<std::size_t>(std::ranges::find_if_not(symbol, is_capital) - symbol.begin());
  const std::optional<std::string> suffix =
      root == 0 ? std::nullopt : suffix_for(in_nyse_words(symbol.substr(root)));
  return suffix ? std::string(symbol.substr(0, root)) + *suffix : std::string(symbol);
}

}  // namespace tapeline::feeds
