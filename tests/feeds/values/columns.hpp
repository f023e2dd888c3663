#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/io/values/time_reader.hpp"

namespace tapeline::feeds {

using Texts = std::vector<std::string_view>;

inline constexpr std::chrono::sys_days march_9 = std::chrono::year(2026) / 3 / 9;

inline TimeReader reader_of(const Texts& times, TimeHints hints = {}, const Texts& dates = {}) {
  return TimeReader({.column = "time", .times = times, .dates = dates}, std::move(hints));
}

inline TimeHints in_zone(std::string_view name) { return {.zone = Zone::named(name).value()}; }

/// The instant in UTC, or why there is none.
inline std::string shown(TimeReader& reader, std::string_view time, std::string_view date = {}) {
  const Parsed parsed = reader.read(time, date);
  return parsed.ok() ? show_time(parsed.value) : reader.explain(parsed.fault, time, date);
}

/// The same, for a column of one row.
inline std::string shown_alone(std::string_view time, TimeHints hints = {},
                               std::string_view date = {}) {
  TimeReader reader = reader_of({time}, std::move(hints), date.empty() ? Texts() : Texts{date});
  return shown(reader, time, date);
}

struct Refusal {
  std::string_view time;
  Fault fault;
  std::string_view advice;
  std::string_view date{};
};

inline void expect_refusals(TimeReader reader, const std::vector<Refusal>& refusals) {
  for (const auto& [time, fault, advice, date] : refusals) {
    EXPECT_EQ(reader.read(time, date).fault, fault) << time << ' ' << date;
    EXPECT_THAT(shown(reader, time, date), testing::HasSubstr(std::string(advice)));
  }
}

}  // namespace tapeline::feeds
