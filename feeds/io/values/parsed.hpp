#pragma once

#include <cstdint>

namespace tapeline::feeds {

/// Why a text is not the value that was wanted.
enum class Fault : std::uint8_t {
  none,
  empty,
  malformed,
  overflow,
  too_precise,     ///< It has digits, other than zeros, that the result has no place for.
  ambiguous_mark,  ///< 1,234 with nothing to tell a decimal mark from a thousands mark.
  no_such_time,
  ambiguous_date,  ///< 03/04/2026 with nothing to tell the day from the month.
  repeated_time,   ///< A local time that came twice, as clocks went back.
  skipped_time,    ///< A local time that never came, as clocks went forward.
  other_unit,      ///< An epoch time that is evidently not in the unit of its column.
};

struct Parsed {
  std::int64_t value = 0;
  Fault fault = Fault::none;

  [[nodiscard]] constexpr bool ok() const noexcept { return fault == Fault::none; }
};

}  // namespace tapeline::feeds
