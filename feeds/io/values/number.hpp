#pragma once

// Exact numbers as people and spreadsheets write them. Nothing here uses floating point or the
// host's locale, and nothing is rounded unasked. Spaces around a number are ignored.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "feeds/io/values/parsed.hpp"

namespace tapeline::feeds {

/// What separates the whole part from the fraction. The other mark may group thousands.
enum class DecimalMark : std::uint8_t {
  unknown,        ///< Each value must tell by itself: both 1.234 and 1,234 are ambiguous.
  assumed_point,  ///< As `unknown`, but 1.234 is a decimal.
  point,
  comma,
};

/// `point` or `comma` if most of the values that can be read in only one way say so, or `unknown`.
[[nodiscard]] DecimalMark evident_mark(std::span<const std::string_view> values);

/// The number times 10^places. With 0 places, 12.0 is 12, and 12.5 is Fault::too_precise.
[[nodiscard]] Parsed parse_scaled(std::string_view text, unsigned places,
                                  DecimalMark mark) noexcept;

/// As parse_scaled(), for any power of ten. With `round`, digits that do not fit are rounded to the
/// nearest, and a half away from zero.
[[nodiscard]] Parsed parse_rescaled(std::string_view text, int places, DecimalMark mark,
                                    bool round) noexcept;

/// Whether it is spelled as a number, of any size and precision and with either mark.
[[nodiscard]] bool is_number(std::string_view text) noexcept;

/// Appends bytes that compare, as unsigned, as the numbers do, and are equal for equal numbers.
/// There is no limit on the digits. At least one byte is appended unless there is a fault.
[[nodiscard]] Fault append_sortable(std::string& bytes, std::string_view text, DecimalMark mark);

/// The cause and the remedy, to follow "in the column 'price', ".
[[nodiscard, gnu::cold]] std::string explain_number(Fault fault, std::string_view text,
                                                    unsigned places);

}  // namespace tapeline::feeds
