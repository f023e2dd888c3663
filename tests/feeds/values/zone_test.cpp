#include "feeds/io/values/zone.hpp"

#include <cstdlib>

#include "feeds/values/columns.hpp"

namespace tapeline::feeds {
namespace {

TEST(Zone, IsNamedByTheDatabaseOrAnOffsetAndNeverByTheHost) {
  EXPECT_EQ(Zone().name(), "UTC");
  for (const char* name : {"UTC", "America/New_York", "Etc/GMT+5", "-05:00", "+0530", "+09"}) {
    EXPECT_EQ(Zone::named(name).value().name(), name);
  }
  for (const char* name : {"", "localtime", "posixrules", "/etc/localtime", "file:UTC", "America",
                           "Europe/../UTC", "right/UTC", "Mars/Olympus", "EST", "+25:00", "+5x"}) {
    EXPECT_FALSE(Zone::named(name)) << name;
  }
}

TEST(Zone, GivesTheLocalDate) {
  const std::int64_t midnight = std::chrono::nanoseconds(march_9.time_since_epoch()).count();
  const std::int64_t four_hours = 14'400'000'000'000;
  const Zone new_york = Zone::named("America/New_York").value();
  EXPECT_EQ(new_york.date_at(midnight + four_hours), march_9);
  EXPECT_EQ(new_york.date_at(midnight + four_hours - 1), march_9 - std::chrono::days(1));
  EXPECT_EQ(Zone().date_at(-1).time_since_epoch().count(), -1);
}

TEST(Zone, FollowsSummerTimeWhateverTheHostsZone) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): these tests start no thread.
  ASSERT_EQ(setenv("TZ", "Asia/Tokyo", 1), 0);
  TimeReader reader = reader_of({"2026-03-06 09:30"}, in_zone("America/New_York"));
  EXPECT_EQ(shown(reader, "2026-03-06 09:30"), "2026-03-06T14:30:00Z");
  EXPECT_EQ(shown(reader, "2026-03-09 09:30"), "2026-03-09T13:30:00Z");
  EXPECT_EQ(shown(reader, "2026-03-08 01:59:59"), "2026-03-08T06:59:59Z");
  EXPECT_EQ(shown(reader, "2026-03-08 03:00:00"), "2026-03-08T07:00:00Z");
  EXPECT_EQ(shown(reader, "2100-07-01 09:30"), "2100-07-01T13:30:00Z");
  EXPECT_EQ(shown(reader, "2026-11-01 01:30-05:00"), "2026-11-01T06:30:00Z");
  EXPECT_EQ(shown_alone("2026-03-09 09:30"), "2026-03-09T09:30:00Z");
  expect_refusals(reader, {{"2026-11-01 01:30", Fault::repeated_time, "twice in America/New_York"},
                           {"2026-03-08 02:30", Fault::skipped_time, "clocks went forward"}});
}

TEST(Zone, AChangeInsideAnHourOrAtMidnightIsSeen) {
  TimeReader island = reader_of({"2026-04-05 01:00:00"}, in_zone("Australia/Lord_Howe"));
  EXPECT_EQ(shown(island, "2026-04-05 01:29:59"), "2026-04-04T14:29:59Z");
  EXPECT_EQ(island.read("2026-04-05 01:30:00").fault, Fault::repeated_time);
  // That day began at 01:00.
  EXPECT_EQ(shown_alone("2018-11-04", in_zone("America/Sao_Paulo")), "2018-11-04T03:00:00Z");
  EXPECT_THAT(shown_alone("23:30", in_zone("America/St_Johns"), "2006-10-28"),
              testing::HasSubstr("'23:30' on '2006-10-28' is ambiguous"));
}

TEST(Zone, AnAbbreviationMustBeUniqueOrTheZonesOwn) {
  EXPECT_EQ(shown_alone("2026-03-09 22:30:00 JST"), "2026-03-09T13:30:00Z");
  expect_refusals(reader_of({"2026-03-06 09:30:00 EST"}),
                  {{"2026-03-06 09:30:00 EST", Fault::malformed, ",tz="},
                   {"2026-03-06 09:30:00 CST", Fault::malformed, ",tz="}});
  TimeReader reader = reader_of({"2026-03-06 09:30:00 EST"}, in_zone("America/New_York"));
  EXPECT_EQ(shown(reader, "2026-03-06 09:30:00 EST"), "2026-03-06T14:30:00Z");
  EXPECT_EQ(shown(reader, "2026-03-09 09:30:00 ET"), "2026-03-09T13:30:00Z");
  EXPECT_EQ(shown(reader, "2026-11-01 01:30:00 EDT"), "2026-11-01T05:30:00Z");
  EXPECT_EQ(shown(reader, "2026-11-01 01:30:00 EST"), "2026-11-01T06:30:00Z");
  expect_refusals(reader, {{"2026-07-01 09:30:00 EST", Fault::malformed, "did not use"},
                           {"2026-11-01 01:30:00 ET", Fault::repeated_time, "twice"}});
}

}  // namespace
}  // namespace tapeline::feeds
