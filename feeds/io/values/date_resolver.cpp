#include "feeds/io/values/date_resolver.hpp"

#include <algorithm>
#include <chrono>

namespace tapeline::feeds::values {
namespace {

// Two digits are a year from 1970 to 2039. The others are as likely to be in either century.
constexpr int first_short_year_of_1900s = 70;
constexpr int last_short_year_of_2000s = 39;

int full_year(int short_year) noexcept {
  return short_year + (short_year >= first_short_year_of_1900s ? 1900 : 2000);
}

Reading read_as(DateOrder order, const WrittenDate& date) noexcept {
  const int year = date.short_year ? full_year(date.year) : date.year;
  return order == DateOrder::month_first && date.order_open ? day_of(year, date.first, date.second)
                                                            : day_of(year, date.second, date.first);
}

bool reads_year_first(const WrittenDate& date) noexcept {
  return date.year_may_lead && day_of(full_year(date.first), date.second, date.year).ok();
}

bool reads_year_last(const WrittenDate& date) noexcept {
  return read_as(DateOrder::day_first, date).ok() || read_as(DateOrder::month_first, date).ok();
}

}  // namespace

Reading day_of(int year, int month, int day) noexcept {
  const std::chrono::year_month_day date{std::chrono::year(year),
                                         std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day))};
  if (!date.ok()) {
    return {.cause = Cause::no_such_date};
  }
  return {.value = std::chrono::sys_days(date).time_since_epoch().count()};
}

DateResolver::DateResolver(std::span<const WrittenDate> sample,
                           std::optional<DateOrder> given) noexcept
    : order_(given), settled_(given.has_value()), year_last_(given.has_value()) {
  if (given) {
    return;
  }
  year_last_ = std::ranges::any_of(sample, [](const WrittenDate& date) {
    return date.short_year && reads_year_last(date) && !reads_year_first(date);
  });
  std::size_t day_first = 0;
  std::size_t month_first = 0;
  for (const WrittenDate& date : sample) {
    if (date.order_open && (year_last_ || !date.short_year)) {
      const bool by_day = read_as(DateOrder::day_first, date).ok();
      const bool by_month = read_as(DateOrder::month_first, date).ok();
      day_first += by_day && !by_month ? 1 : 0;
      month_first += by_month && !by_day ? 1 : 0;
    }
  }
  if (day_first != month_first) {
    order_ = day_first > month_first ? DateOrder::day_first : DateOrder::month_first;
  }
  contested_ = day_first != 0 && month_first != 0;
  settled_ = order_ && !contested_;
}

Reading DateResolver::resolve(const WrittenDate& date) noexcept {
  if (reads_year_first(date) && !(year_last_ && reads_year_last(date))) {
    return {.cause = Cause::short_year};
  }
  if (date.short_year && date.year > last_short_year_of_2000s &&
      date.year < first_short_year_of_1900s) {
    return {.cause = Cause::unknown_century};
  }
  return date.order_open ? resolve_order(date) : read_as(DateOrder::day_first, date);
}

Reading DateResolver::resolve_order(const WrittenDate& date) noexcept {
  const Reading by_day = read_as(DateOrder::day_first, date);
  const Reading by_month = read_as(DateOrder::month_first, date);
  if (date.first == date.second || (!by_day.ok() && !by_month.ok())) {
    return by_day;
  }
  DateOrder order = by_day.ok() ? DateOrder::day_first : DateOrder::month_first;
  if (by_day.ok() && by_month.ok()) {
    if (settled_) {
      order = *order_;
    } else if (!date.dotted || contested_ || order_ == DateOrder::month_first) {
      return {.cause = Cause::ambiguous_order};
    }
  }
  if (order_.value_or(order) != order) {
    return {.cause = Cause::other_order};
  }
  order_ = order;
  return order == DateOrder::day_first ? by_day : by_month;
}

}  // namespace tapeline::feeds::values
