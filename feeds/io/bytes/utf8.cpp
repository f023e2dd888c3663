#include "feeds/io/bytes/utf8.hpp"

#include <array>
#include <cstdint>

#include <fmt/core.h>

namespace tapeline::feeds {
namespace {

constexpr unsigned byte_at(std::string_view text, std::size_t at) noexcept {
  return static_cast<unsigned char>(text[at]);
}

/// The size of the letter at the front of `text`, which is not ASCII, or 0 if it is ill-formed.
std::size_t letter_size(std::string_view text) noexcept {
  const unsigned lead = byte_at(text, 0);
  const std::size_t size = std::size_t{2} + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) {
    return 0;
  }
  unsigned code = lead & (0x7fU >> size);
  for (std::size_t at = 1; at < size; ++at) {
    if ((byte_at(text, at) & 0xc0U) != 0x80) {
      return 0;
    }
    code = (code << 6U) | (byte_at(text, at) & 0x3fU);
  }
  constexpr std::array<unsigned, 5> least{0, 0, 0x80, 0x800, 0x1'0000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least[size] && code <= 0x10'ffff && !surrogate ? size : 0;
}

}  // namespace

std::size_t utf8_prefix(std::string_view text) noexcept {
  std::size_t at = 0;
  while (at < text.size()) {
    const std::size_t size = byte_at(text, at) < 0x80 ? 1 : letter_size(text.substr(at));
    if (size == 0) {
      break;
    }
    at += size;
  }
  return at;
}

std::string as_utf8(std::string_view text) {
  std::string clean;
  for (;;) {
    const std::size_t good = utf8_prefix(text);
    clean += text.substr(0, good);
    if (good == text.size()) {
      return clean;
    }
    clean += fmt::format("\\x{:02x}", byte_at(text, good));
    text.remove_prefix(good + 1);
  }
}

void append_windows_1252(std::string& utf8, std::string_view text) {
  // Outside 0x80 to 0x9f it agrees with Latin-1, whose bytes are their own code points.
  constexpr std::array<std::uint16_t, 32> from_0x80{
      0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
      0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
      0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned byte = byte_at(text, at);
    const unsigned code = byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80] : byte;
    if (code < 0x80) {
      utf8 += static_cast<char>(code);
      continue;
    }
    if (code < 0x800) {
      utf8 += static_cast<char>(0xc0U | (code >> 6U));
    } else {
      utf8 += static_cast<char>(0xe0U | (code >> 12U));
      utf8 += static_cast<char>(0x80U | ((code >> 6U) & 0x3fU));
    }
    utf8 += static_cast<char>(0x80U | (code & 0x3fU));
  }
}

}  // namespace tapeline::feeds
