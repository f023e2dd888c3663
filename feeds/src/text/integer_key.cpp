#include <limits>

#include <tapeline/feeds/detail/text/key_parser.hpp>

#include "text/digits.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t word_size = 8;
constexpr std::size_t most_digits = 19;

/// False if `text` is not all digits. The value wraps beyond 19 of them.
bool read_digits(std::string_view text, std::uint64_t& value) noexcept {
  value = 0;
  if (text.size() < word_size) {
    for (const char letter : text) {
      if (!digits::is_digit(letter)) {
        return false;
      }
      value = (value * 10) + static_cast<std::uint64_t>(letter - '0');
    }
    return !text.empty();
  }
  // The odd digits come first, shifted up behind zeros, so that every load stays inside the text.
  const std::size_t odd = ((text.size() - 1) % word_size) + 1;
  std::uint64_t word = digits::load(text) << (8 * (word_size - odd));
  std::uint64_t faults = digits::non_digits(word);
  value = digits::value(word);
  for (std::size_t at = odd; at < text.size(); at += word_size) {
    word = digits::load(text, at);
    faults |= digits::non_digits(word);
    value = (value * 100'000'000) + digits::value(word);
  }
  return faults == 0;
}

}  // namespace

ParsedKey parse_integer(std::string_view text) noexcept {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) {
    text.remove_prefix(1);
  }
  std::uint64_t magnitude = 0;
  if (!read_digits(text, magnitude)) [[unlikely]] {
    return {.fault = KeyFault::malformed};
  }
  const bool wrapped =
      text.size() > most_digits && text.find_first_not_of('0') < text.size() - most_digits;
  const std::uint64_t limit =
      std::uint64_t{std::numeric_limits<std::int64_t>::max()} + (negative ? 1 : 0);
  if (wrapped || magnitude > limit) [[unlikely]] {
    return {.fault = KeyFault::overflow};
  }
  return {.value = static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude)};
}

}  // namespace tapeline::feeds
