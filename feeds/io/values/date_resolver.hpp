#pragma once

#include <optional>
#include <span>

#include "feeds/io/values/reading.hpp"
#include "feeds/io/values/time_reader.hpp"
#include "feeds/io/values/written_date.hpp"

namespace tapeline::feeds::values {

/// Days since 1970.
[[nodiscard]] Reading day_of(int year, int month, int day) noexcept;

/// Tells the day from the month and the year in the dates of one column.
///
/// Only the user and the sample can settle a date that reads two ways. A later date that reads one
/// way settles nothing, but from then on no date is read the other way.
class DateResolver {
 public:
  /// With no evidence at all.
  DateResolver() = default;
  DateResolver(std::span<const WrittenDate> sample, std::optional<DateOrder> given) noexcept;

  /// Days since 1970.
  [[nodiscard]] Reading resolve(const WrittenDate& date) noexcept;

  /// The order that the column keeps, if that has shown.
  [[nodiscard]] std::optional<DateOrder> order() const noexcept { return order_; }

 private:
  [[nodiscard]] Reading resolve_order(const WrittenDate& date) noexcept;

  std::optional<DateOrder> order_;
  bool settled_ = false;    // Whether order_ may be applied to a date that reads both ways.
  bool contested_ = false;  // The sample has dates in both orders.
  bool year_last_ = false;
};

}  // namespace tapeline::feeds::values
