#include "feeds/io/values/time_style.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "feeds/io/values/written_time.hpp"

namespace tapeline::feeds::values {
namespace {

/// 1899-12-30, 1899-12-31, 1900-01-01 and 1970-01-01: day zero of spreadsheets, strptime and Unix.
constexpr std::array<std::int64_t, 4> filler_days{-25'569, -25'568, -25'567, 0};

std::optional<std::int64_t> filler_day_of(const TimeSample& sample, const TimeHints& hints,
                                          const DateResolver& dates) {
  std::optional<std::int64_t> filler;
  DateResolver own = learn_dates(sample.times, hints.date_order);
  for (std::size_t row = 0; row < sample.times.size(); ++row) {
    const WrittenTime time = scan_time(trimmed(sample.times[row]));
    if (!time.date) {
      continue;
    }
    const Reading day = own.resolve(*time.date);
    if (!time.clock || !day.ok() || filler.value_or(day.value) != day.value ||
        std::ranges::find(filler_days, day.value) == filler_days.end() ||
        day_beside(sample, row, hints, dates) == day.value) {
      return std::nullopt;
    }
    filler = day.value;
  }
  return filler;
}

}  // namespace

DateResolver learn_dates(std::span<const std::string_view> texts, std::optional<DateOrder> given) {
  std::vector<WrittenDate> dates;
  for (const std::string_view text : texts) {
    if (const std::optional<WrittenDate> date = scan_time(trimmed(text)).date) {
      dates.push_back(*date);
    }
  }
  return DateResolver(dates, given);
}

std::optional<std::int64_t> day_beside(const TimeSample& sample, std::size_t row,
                                       const TimeHints& hints, DateResolver dates) {
  const std::string_view text = row < sample.dates.size() ? trimmed(sample.dates[row]) : "";
  if (text.empty() && hints.date) {
    return hints.date->time_since_epoch().count();
  }
  const std::optional<WrittenDate> date = scan_date_cell(text).date;
  const Reading day = date ? dates.resolve(*date) : Reading{.cause = Cause::not_a_date};
  return day.ok() ? std::optional(day.value) : std::nullopt;
}

TimeStyle learn_style(const TimeSample& sample, const TimeHints& hints, const DateResolver& dates) {
  std::size_t numbers = 0;
  std::size_t stamps = 0;
  std::size_t clocks = 0;
  std::size_t others = 0;
  for (const std::string_view padded : sample.times) {
    const std::string_view text = trimmed(padded);
    const WrittenTime time = scan_time(text);
    if (is_number(text)) {
      ++numbers;
    } else if (time.date) {
      ++stamps;
    } else if (time.clock) {
      ++clocks;
    } else if (!text.empty()) {
      ++others;
    }
  }
  const std::size_t most = std::max({numbers, stamps, clocks});
  if (others > numbers + stamps + clocks || (most == 0 && !hints.unit)) {
    return {};
  }
  if (most != 0 && stamps == most) {
    const std::optional<std::int64_t> filler =
        hints.date || !sample.dates.empty() ? filler_day_of(sample, hints, dates) : std::nullopt;
    return {.layout = filler ? Layout::clocks : Layout::stamps, .filler_day = filler};
  }
  if (most != 0 && clocks == most) {
    return {.layout = Layout::clocks};
  }
  return learn_numeric_style(sample, hints, dates);
}

}  // namespace tapeline::feeds::values
