#pragma once

#include <optional>

#include "feeds/io/values/scanner.hpp"

namespace tapeline::feeds::values {

/// The fields of a date as they stand. Whether such a day exists is left to a DateResolver.
struct WrittenDate {
  int first = 0;   ///< The day, unless `order_open`.
  int second = 0;  ///< The month, unless `order_open`.
  int year = 0;
  bool order_open = false;  ///< The spelling does not tell the day from the month.
  bool dotted = false;
  bool short_year = false;
  bool year_may_lead = false;  ///< 26/03/09: the first field is spelled as a year could be.
};

/// Takes a date from the front. If there is none, the scanner is left anywhere.
[[nodiscard]] std::optional<WrittenDate> take_date(Scanner& scanner) noexcept;

/// Eight digits, YYYYMMDD.
[[nodiscard]] WrittenDate packed_date(std::string_view digits) noexcept;

}  // namespace tapeline::feeds::values
