#pragma once

// What a value seems to be. A shape can choose a column or a header, but never reads a value.

#include <algorithm>
#include <string_view>

#include "feeds/io/values/number.hpp"

namespace tapeline::feeds {

/// 2026-03-09, 20260309, 03/09/2026, 09MAR2026 and the like, with no time of day but midnight.
[[nodiscard]] bool written_as_date(std::string_view value);
/// A time such as 9:30, with or without a date.
[[nodiscard]] bool written_with_clock(std::string_view value);
/// A number, a date or a time, which the name of a column hardly ever is.
[[nodiscard]] bool looks_like_a_value(std::string_view value);

/// A line of dashes, as a database prints under its header.
template <class Fields>
[[nodiscard]] bool is_rule(const Fields& fields) {
  const auto is_dashes = [](std::string_view field) {
    return field.find_first_not_of("-=+:| ") == std::string_view::npos;
  };
  return std::ranges::all_of(fields, is_dashes) &&
         std::ranges::any_of(fields, [](std::string_view field) {
           return field.find("---") != std::string_view::npos ||
                  field.find("===") != std::string_view::npos;
         });
}

/// Whether more than half of the values that are not empty pass the test.
template <class Values, class Test>
[[nodiscard]] bool mostly(const Values& values, Test test) {
  const auto filled = std::ranges::count_if(values, [](auto& value) { return !value.empty(); });
  return 2 * std::ranges::count_if(values, test) > filled;
}

/// Whether a column may be what its name says: it is empty so far, or mostly passes the test.
template <class Values, class Test>
[[nodiscard]] bool suits(const Values& values, Test test) {
  return std::ranges::all_of(values, [](auto& value) { return value.empty(); }) ||
         mostly(values, [&](auto& value) { return !value.empty() && test(value); });
}

}  // namespace tapeline::feeds
