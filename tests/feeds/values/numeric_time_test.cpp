#include <limits>

#include "feeds/values/columns.hpp"

namespace tapeline::feeds {
namespace {

using testing::HasSubstr;
using Limits = std::numeric_limits<std::int64_t>;

constexpr std::int64_t second = 1'000'000'000;

TEST(EpochTime, TheMagnitudeShowsTheUnit) {
  for (const char* text : {"1700000000.25", "1700000000,25", "1700000000250", "1700000000250.0",
                           "1,700,000,000,250", "1700000000250000", " 1700000000250000000",
                           "1.700000000250E+12", "2023-11-14T17:13:20.25-05:00"}) {
    EXPECT_EQ(shown_alone(text), "2023-11-14T22:13:20.25Z") << text;
  }
  EXPECT_EQ(shown_alone("1700000000.123456", {.mark = DecimalMark::comma}),
            "2023-11-14T22:13:20.123456Z");
  TimeReader reader = reader_of({"1700000000000000100", "1700000000000000001"});
  EXPECT_EQ(reader.read("1700000000000000100").value, 1'700'000'000'000'000'100);
  EXPECT_EQ(reader.read("1700000000000000001").value, 1'700'000'000'000'000'001);
}

TEST(EpochTime, MostOfTheSampleDecidesAndTheRestIsRefused) {
  const TimeReader reader = reader_of({"1700000000", "0", "1700000000000", "", "1700000000001"});
  EXPECT_EQ(reader.kind(), TimeKind::epoch);
  EXPECT_EQ(reader.unit(), 1'000'000);
  EXPECT_EQ(reader.describe(), "epoch milliseconds");
  EXPECT_EQ(reader.plain_range().lowest, 500'000'000'000);
  EXPECT_EQ(reader.plain_range().highest, 4'999'999'999'999);
  expect_refusals(reader, {{"1700000000", Fault::other_unit, "looks like epoch seconds"},
                           {"1700000000000000", Fault::other_unit, "epoch microseconds"},
                           {"1700000000000.0000001", Fault::too_precise, "nanosecond"},
                           {"99999999999999", Fault::overflow, "2262"},
                           {"20260309", Fault::malformed, "a date written as digits"},
                           {"2026-03-09", Fault::malformed, "column holds epoch milliseconds"}});
}

TEST(EpochTime, AGivenUnitIsNotQuestioned) {
  TimeReader reader = reader_of({"20260309"}, {.unit = 1'000'000});
  EXPECT_EQ(reader.kind(), TimeKind::epoch);
  EXPECT_EQ(reader.read("1700000000").value, 1'700'000'000'000'000);
  EXPECT_EQ(reader.read("-1.5").value, -1'500'000);
  EXPECT_EQ(reader.plain_range().highest, Limits::max() / 1'000'000);
  EXPECT_THROW(reader_of({"1"}, {.unit = 7}), std::invalid_argument);
}

TEST(EpochTime, AnExponentThatHidesDigitsIsRefused) {
  for (const char* text : {"1.7E+18", "1.70000000012346E+18", "1.7e+12", "2.02603E+13"}) {
    EXPECT_THAT(shown_alone(text), HasSubstr("lost its last digits"));
    EXPECT_THAT(shown_alone(text, {.unit = 1}), HasSubstr("spreadsheet"));
  }
  TimeReader from_r = reader_of({"1699999999999", "1.7e+12", "1700000000001"});
  EXPECT_EQ(shown(from_r, "1.7e+12"), "2023-11-14T22:13:20Z");
  EXPECT_EQ(from_r.read("1.7E+12").fault, Fault::malformed);
}

TEST(EpochTime, IgnoresTheDateBesideIt) {
  for (const TimeHints& hints : {TimeHints{}, TimeHints{.unit = 1'000'000}}) {
    TimeReader reader = reader_of({"1700000000000"}, hints, {"2023-11-15"});
    EXPECT_EQ(reader.kind(), TimeKind::epoch);
    EXPECT_FALSE(reader.uses_dates());
    EXPECT_EQ(shown(reader, "1700000000000", "nonsense"), "2023-11-14T22:13:20Z");
  }
}

TEST(Count, IsAnyWholeNumber) {
  TimeReader reader = reader_of({"1", "2", "1700000000"});
  EXPECT_EQ(reader.kind(), TimeKind::count);
  EXPECT_EQ(reader.plain_range().lowest, Limits::min());
  EXPECT_EQ(reader.plain_range().highest, Limits::max());
  EXPECT_EQ(reader.read("-9223372036854775808").value, Limits::min());
  EXPECT_EQ(reader.read("1e+05").value, 100'000);
  EXPECT_EQ(reader_of({"46090", "46091"}).kind(), TimeKind::count);
  expect_refusals(reader, {{"46090.5625", Fault::too_precise, "serial date"},
                           {"1.5", Fault::too_precise, ",unit="},
                           {"1,234", Fault::ambiguous_mark, ",decimal="}});
}

TEST(CalendarDigits, AreReadWhenTheWholeSampleIs) {
  EXPECT_EQ(shown_alone("20260309"), "2026-03-09T00:00:00Z");
  EXPECT_EQ(shown_alone("202603090930", in_zone("America/New_York")), "2026-03-09T13:30:00Z");
  for (const char* text : {"20260309133000.123", "20260309133000123", "20260309133000123000000"}) {
    EXPECT_EQ(shown_alone(text), "2026-03-09T13:30:00.123Z");
  }
  EXPECT_EQ(shown_alone("20260309133000", {}, "2026-03-09"), "2026-03-09T13:30:00Z");
  EXPECT_EQ(reader_of({"20260331", "20260332"}).kind(), TimeKind::count);
  expect_refusals(reader_of({"20260309"}), {{"20260230", Fault::no_such_time, "does not exist"},
                                            {"1700000000", Fault::malformed, "is a number"}});
}

TEST(CalendarDigits, ThatAreAlsoEpochTimesAreRefused) {
  for (const char* text : {"2026030913", "2026030913300012", "2026030913300012345"}) {
    EXPECT_THAT(shown_alone(text), HasSubstr("an epoch time or the digits of a date"));
  }
  EXPECT_EQ(shown_alone("2026030913", {.unit = second}), "2034-03-15T10:21:53Z");
}

TEST(NumericClock, WithAUnitCountsFromLocalMidnight) {
  TimeHints hints = in_zone("America/New_York");
  hints.unit = second;
  TimeReader reader = reader_of({"34200.123"}, hints, {"2026-03-09"});
  EXPECT_EQ(reader.kind(), TimeKind::calendar);
  EXPECT_GT(reader.plain_range().lowest, reader.plain_range().highest);
  EXPECT_EQ(shown(reader, "34200.123", "2026-03-09"), "2026-03-09T13:30:00.123Z");
  EXPECT_EQ(shown(reader, "89999", "2026-11-01"), "2026-11-02T04:59:59Z");
  expect_refusals(reader, {{"86400", Fault::no_such_time, "not within the day", "2026-03-09"},
                           {"-1", Fault::no_such_time, "not within the day", "2026-03-09"}});
}

TEST(NumericClock, PackedDigitsHaveTheWidthOfTheSample) {
  const TimeHints dated{.date = march_9};
  EXPECT_EQ(shown_alone("93000417837000", {}, "20260309"), "2026-03-09T09:30:00.417837Z");
  EXPECT_EQ(shown_alone("93000417837", dated), "2026-03-09T09:30:00.417837Z");
  EXPECT_EQ(shown_alone("040000417", dated), "2026-03-09T04:00:00.417Z");
  EXPECT_EQ(shown_alone("93000.5", dated), "2026-03-09T09:30:00.5Z");
  TimeReader reader = reader_of({"40000417", "160000000", "256100000"}, dated);
  EXPECT_EQ(shown(reader, "40000417"), "2026-03-09T04:00:00.417Z");
  expect_refusals(reader, {{"256100000", Fault::no_such_time, "does not exist"}});
  const Texts early{"40000"};
  TimeReader named({.column = "TIME_HHMMSS", .times = early}, dated);
  EXPECT_EQ(shown(named, "40000"), "2026-03-09T04:00:00Z");
}

TEST(NumericClock, WhatCouldBeACountAsksForItsUnit) {
  for (const char* text : {"34200.123", "34200123", "34275123", "40000417837000", "930", "0.5625",
                           "46090.5625", "600000000000", "20120309133000"}) {
    EXPECT_THAT(shown_alone(text, {}, "2026-03-09"), HasSubstr(",unit="));
  }
  // As epoch milliseconds these fall in 2026, but months apart on one date.
  TimeReader reader = reader_of({"1773000000000", "1780000000000"}, {.date = march_9});
  EXPECT_THAT(shown(reader, "1773000000000"), HasSubstr(",unit="));
}

TEST(NumericClock, ManyMinutesThatEndAtSixtyShowPackedDigits) {
  const auto first_of = [](int per_minute) {
    std::vector<std::string> texts(100);
    for (int row = 0; std::string & text : texts) {
      text = std::to_string(40'000 + row * 7 / 60 * per_minute + row * 7 % 60);
      ++row;
    }
    TimeReader reader = reader_of(Texts(texts.begin(), texts.end()), {.date = march_9});
    return shown(reader, texts.front());
  };
  EXPECT_EQ(first_of(100), "2026-03-09T04:00:00Z");
  EXPECT_THAT(first_of(60), HasSubstr(",unit="));
}

}  // namespace
}  // namespace tapeline::feeds
