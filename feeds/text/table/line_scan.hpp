#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "feeds/io/input/row.hpp"

namespace tapeline::feeds {

inline constexpr std::size_t scan_chunk = 64;

/// One bit for each of `scan_chunk` bytes: set for the separator, a comma, a quote, a line end or a
/// byte outside ASCII.
[[nodiscard]] std::uint64_t find_special_bytes(const char* chunk, char separator) noexcept;

/// A line of ASCII whose values have no quotes and need none. Offsets count from its first byte.
/// It has no default values, so that an array of them costs nothing to declare.
struct PlainLine {
  std::uint32_t size;    ///< Without the line end.
  std::uint32_t stride;  ///< With it.
  std::uint32_t fields;
  /// The wanted field, or an empty one at the line's end if it has too few.
  std::uint32_t key_begin;
  std::uint32_t key_end;

  friend bool operator==(const PlainLine&, const PlainLine&) = default;
};

/// Describes the lines at the front of `text`, and returns how many. It stops before a line that
/// is not plain, that ends in a lone carriage return, or that has no line feed yet.
/// It loads up to 64 bytes past the end of `text`, and ignores them.
[[nodiscard]] std::size_t scan_plain_lines(std::string_view text, char separator,
                                           std::uint32_t key_field, std::span<PlainLine> lines);

/// Plain lines whose key is up to 19 digits, with no sign.
struct DigitLines {
  char separator = ',';
  std::uint32_t fields = 1;
  std::uint32_t key_field = 0;
  std::uint32_t longest = 0;
  /// The digits spell a number in this range, and the key is that number times `unit`.
  std::int64_t lowest = 0;
  std::int64_t highest = std::numeric_limits<std::int64_t>::max();
  std::int64_t unit = 1;
};

struct Scanned {
  std::size_t lines = 0;
  std::size_t bytes = 0;
};

/// Makes rows of the lines at the front of `text`, up to the first that is not of that format. They
/// have the block and input of `model`, and count lines from it. It loads past the end, as above.
[[nodiscard]] Scanned scan_digit_rows(std::string_view text, const DigitLines& format,
                                      const Row& model, std::span<Row> rows);

}  // namespace tapeline::feeds
