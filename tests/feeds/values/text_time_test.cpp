#include <limits>

#include "feeds/values/columns.hpp"

namespace tapeline::feeds {
namespace {

using testing::HasSubstr;

TEST(TextTime, EverySpellingOfOneInstantIsEqual) {
  for (const char* text : {"2026-03-09T13:30:00Z",
                           "2026-03-09t13:30:00z",
                           " 2026-03-09 13:30 ",
                           "20260309T133000Z",
                           "20260309T1330",
                           "20260309 133000000",
                           "20260309-13:30:00.000",
                           "2026.03.09D13:30:00",
                           "2026/3/9 13:30:00,0 UTC",
                           "2026-03-09T09:30-0400",
                           "2026-03-09 09:30:00-04",
                           "2026-03-09 19:00:00 +05:30",
                           "2026-03-10T00:30:00+11:00",
                           "2026-03-09 13:30:00 GMT",
                           "09.03.2026 14:30:00.000 GMT+0100",
                           "2026-03-09 08:30:00 -0500 CDT",
                           "2026-03-09T14:30+01:00[Europe/Paris]",
                           "2026-03-09 1:30:00 PM",
                           "2026-03-09 1:30pm",
                           "Mar 9, 2026, 1:30\u202fp.m.",
                           "9 March 2026 13:30",
                           "09MAR2026:13:30:00",
                           "2026-Mar-09 13:30:00.000000000000",
                           "9-Mar-26 13:30"}) {
    EXPECT_EQ(shown_alone(text), "2026-03-09T13:30:00Z") << text;
  }
  EXPECT_EQ(shown_alone("2026-03-09 12:05 AM"), "2026-03-09T00:05:00Z");
  EXPECT_EQ(shown_alone("2026-03-09 12 PM"), "2026-03-09T12:00:00Z");
  EXPECT_EQ(shown_alone("09MAR2026"), "2026-03-09T00:00:00Z");
}

TEST(TextTime, CoversTheWholeRangeAndNoMore) {
  using Limits = std::numeric_limits<std::int64_t>;
  TimeReader reader = reader_of({"2026-03-09"});
  for (const std::int64_t end : {Limits::min(), Limits::max()}) {
    EXPECT_EQ(reader.read(show_time(end)).value, end);
  }
  for (const char* text : {"2262-04-11T23:47:16.854775808Z", "1677-09-21T00:12:43.145224191Z",
                           "0001-01-01T00:00:00Z", "9999-12-31"}) {
    EXPECT_EQ(reader.read(text).fault, Fault::overflow) << text;
  }
}

TEST(TextTime, ARefusalNamesItsCause) {
  expect_refusals(reader_of({"2026-03-09T13:30:00Z"}),
                  {{"", Fault::empty, "the time is empty"},
                   {"2026-02-30T00:00:00Z", Fault::no_such_time, "day that does not exist"},
                   {"2100-02-29", Fault::no_such_time, "day that does not exist"},
                   {"2026-03-09 25:00", Fault::no_such_time, "time of day that does not exist"},
                   {"2026-03-09 13:00 PM", Fault::no_such_time, "does not exist"},
                   {"2016-12-31T23:59:60Z", Fault::no_such_time, "leap second"},
                   {"2026-03-09T13:30:00.1234567891", Fault::too_precise, "nanosecond"},
                   {"2300-01-01", Fault::overflow, "2262-04-11"},
                   {"30:00.1", Fault::malformed, "drops the hour"},
                   {"13:30:00", Fault::malformed, "with no date, but the column holds dates"},
                   {"1700000000", Fault::malformed, "is a number, but the column holds dates"}});
}

TEST(TextTime, RefusesWhatIsNotSpelledAsATime) {
  TimeReader reader = reader_of({"2026-03-09T13:30:00Z"});
  for (const char* text :
       {"2026-03-09T", "2026-03/09", "2026-03-09T13", "2026-03-09T13:30:0", "2026-03-09T13:30:00.",
        "2026-03-09T13:30:00+4", "2026-03-09T13:30:00+04:", "2026-03-09T13:30:00Zx",
        "2026-03-09T13:30:00:123", "2026-03-09 01:30 +0100 PM", "2026-03-09-05:00",
        "Mar 9 13:10:00", "Mar 2026", "9 Mars 2026"}) {
    EXPECT_THAT(shown(reader, text), HasSubstr("is not a time"));
  }
}

TEST(TextTime, TheKindFollowsMostOfTheSample) {
  EXPECT_EQ(reader_of({"", "oops", "2026-03-09", "2026-03-10", "7"}).kind(), TimeKind::calendar);
  EXPECT_EQ(reader_of({"IBM", "MSFT", "0700"}).kind(), TimeKind::other);
  EXPECT_EQ(reader_of({}).kind(), TimeKind::other);
  const TimeReader reader = reader_of({"2026-03-09 13:30"}, {}, {"2026-03-10"});
  EXPECT_FALSE(reader.uses_dates());
  EXPECT_EQ(reader.describe(), "dates and times");
  EXPECT_GT(reader.plain_range().lowest, reader.plain_range().highest);
}

TEST(DateOrder, ComesFromTheUserOrTheSample) {
  expect_refusals(reader_of({"03/04/2026"}),
                  {{"03/04/2026", Fault::ambiguous_date, ",date_order=dmy or ,date_order=mdy"}});
  EXPECT_EQ(shown_alone("03/04/2026", {.date_order = DateOrder::day_first}),
            "2026-04-03T00:00:00Z");
  EXPECT_EQ(shown_alone("03.04.2026", {.date_order = DateOrder::month_first}),
            "2026-03-04T00:00:00Z");
  EXPECT_EQ(shown_alone("03.04.2026"), "2026-04-03T00:00:00Z");
  EXPECT_EQ(shown_alone("03/03/2026"), "2026-03-03T00:00:00Z");
  TimeReader american = reader_of({"03/04/2026", "03/13/2026"});
  EXPECT_EQ(shown(american, "03/04/2026"), "2026-03-04T00:00:00Z");
  TimeReader british = reader_of({"9:30", "9:30"}, {}, {"03-04-2026", "13-04-2026"});
  EXPECT_EQ(shown(british, "9:30", "03-04-2026"), "2026-04-03T09:30:00Z");
}

TEST(DateOrder, NeverSwitches) {
  expect_refusals(reader_of({"03/13/2026"}), {{"14/03/2026", Fault::no_such_time, "month first"}});
  expect_refusals(reader_of({"03/13/2026"}, {.date_order = DateOrder::day_first}),
                  {{"03/13/2026", Fault::no_such_time, "day first"}});
  expect_refusals(reader_of({"13/03/2026", "14/03/2026", "03/15/2026"}),
                  {{"03/04/2026", Fault::ambiguous_date, "date_order"}});
  TimeReader reader = reader_of({"03/03/2026"});
  EXPECT_EQ(shown(reader, "13/03/2026"), "2026-03-13T00:00:00Z");
  expect_refusals(reader, {{"03/14/2026", Fault::no_such_time, "day first"},
                           {"03/04/2026", Fault::ambiguous_date, "date_order"}});
}

TEST(DateOrder, ATwoDigitYearNeedsAnEvidentPlaceAndCentury) {
  EXPECT_EQ(shown_alone("3/13/26"), "2026-03-13T00:00:00Z");
  EXPECT_EQ(shown_alone("31/12/99"), "1999-12-31T00:00:00Z");
  EXPECT_EQ(shown_alone("09MAR26", {.date_order = DateOrder::day_first}), "2026-03-09T00:00:00Z");
  TimeReader reader = reader_of({"12/10/26", "12/13/26"});
  EXPECT_EQ(shown(reader, "12/10/26"), "2026-12-10T00:00:00Z");
  expect_refusals(reader_of({"26/03/09"}), {{"26/03/09", Fault::ambiguous_date, "two-digit year"},
                                            {"09-Mar-26", Fault::ambiguous_date, "two-digit year"},
                                            {"99/12/31", Fault::ambiguous_date, "four digits"},
                                            {"1/13/62", Fault::ambiguous_date, "either century"}});
}

TEST(TimeOfDay, TakesTheDateBesideItThenTheGivenOne) {
  TimeReader reader = reader_of({"4:06:02.246831104"}, {.date = march_9}, {"20260306"});
  EXPECT_EQ(reader.kind(), TimeKind::calendar);
  EXPECT_TRUE(reader.uses_dates());
  for (const char* date : {"20260306", "20260306.0", "2026-03-06 00:00:00", "06MAR2026"}) {
    EXPECT_EQ(shown(reader, "4:06:02.246831104", date), "2026-03-06T04:06:02.246831104Z");
  }
  EXPECT_EQ(shown(reader, "4:06:02", ""), "2026-03-09T04:06:02Z");
  EXPECT_EQ(shown_alone("0D13:30:00.5", {.date = march_9}), "2026-03-09T13:30:00.5Z");
  EXPECT_EQ(shown_alone("1900-01-01 13:30:00", {}, "2026-03-09"), "2026-03-09T13:30:00Z");
}

TEST(TimeOfDay, WithNoDateCountsFromMidnight) {
  TimeReader reader = reader_of({"09:30:00"}, in_zone("America/New_York"));
  EXPECT_EQ(reader.kind(), TimeKind::time_of_day);
  EXPECT_EQ(reader.read("09:30:00.5").value, 34'200'500'000'000);
  expect_refusals(reader, {{"09:30.1", Fault::malformed, "only minutes and seconds"},
                           {"09:30 EST", Fault::malformed, ",date="}});
}

TEST(TimeOfDay, ABadDateIsNamed) {
  expect_refusals(reader_of({"09:30"}, {}, {"2026-03-09"}),
                  {{"09:30", Fault::empty, "the date beside the time is empty", ""},
                   {"09:30", Fault::malformed, "the date '46090' looks like a spread", "46090"},
                   {"09:30", Fault::malformed, "is not a date", "soon"},
                   {"09:30", Fault::malformed, ",time=COLUMN", "2026-03-09 10:00"},
                   {"09:30", Fault::ambiguous_date, "the date '03/04/2026'", "03/04/2026"},
                   {"2026-03-09 09:30", Fault::malformed, "with a date", "2026-03-09"}});
}

TEST(ParseDate, TakesOnlyADateWithOneMeaning) {
  for (const char* text : {"2026-03-09", "20260309", " 9 Mar 2026", "09.03.2026"}) {
    EXPECT_EQ(parse_date(text), march_9) << text;
  }
  for (const char* text : {"", "03/09/2026", "2026-02-30", "2026-03-09 00:00", "46090"}) {
    EXPECT_FALSE(parse_date(text)) << text;
  }
}

TEST(TimeReader, CopiesAndMovesKeepWhatWasLearnt) {
  TimeReader reader = reader_of({"1700000000"});
  const TimeReader american = reader_of({"03/13/2026"});
  reader = american;
  TimeReader moved = std::move(reader);
  EXPECT_EQ(shown(moved, "03/04/2026"), "2026-03-04T00:00:00Z");
}

}  // namespace
}  // namespace tapeline::feeds
