#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tapeline::feeds {

/// A line that needs no unquoting. Offsets count from its first byte.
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
/// has no line feed yet, or that holds a quote or a carriage return outside a CRLF.
/// It loads up to 64 bytes past the end of `text`, and ignores them.
[[nodiscard]] std::size_t scan_plain_lines(std::string_view text, char separator,
                                           std::uint32_t key_field, std::span<PlainLine> lines);

}  // namespace tapeline::feeds
