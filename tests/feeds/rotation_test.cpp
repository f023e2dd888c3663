#include "feeds/io/files/rotation.hpp"

#include <chrono>
#include <cstdint>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

using namespace std::chrono_literals;
using Cause = Rotation::Cause;
using std::chrono::days;

constexpr std::chrono::sys_days friday = 2026y / 3 / 6;

std::int64_t at(std::chrono::nanoseconds since_friday) {
  return (friday.time_since_epoch() + since_friday).count();
}

TEST(Rotation, TheHostsClockEndsADayOnlyOnceItsLastRecordsHaveHadTime) {
  Rotation rotation({.by_day = true}, at(9h));
  rotation.pass_time(at(24h + 59s));
  rotation.before_records(at(24h - 1ns), 0);
  EXPECT_EQ(rotation.due(), Cause::none);
  rotation.pass_time(at(24h + 1min));
  EXPECT_EQ(rotation.due(), Cause::midnight);
  EXPECT_EQ(rotation.date(), friday + days(1));
}

TEST(Rotation, AClockThatIsSetBackBringsNoDayBack) {
  Rotation rotation({.by_day = true}, at(9h));
  rotation.before_records(at(24h), 0);
  EXPECT_EQ(rotation.due(), Cause::new_day);
  rotation.begin_file();
  rotation.pass_time(at(23h));
  rotation.pass_time(at(25h));
  EXPECT_EQ(rotation.due(), Cause::none);
  EXPECT_EQ(rotation.date(), friday + days(1));
}

TEST(Rotation, ARehearsalsDayEndsWithItsRecordsAndItsPacketsCountDaysFromItsDate) {
  Rotation rotation({.by_day = true, .first_date = friday}, at(days(100) + 23h));
  rotation.before_records(at(10h), 0);
  rotation.pass_time(at(days(101) + 1h));
  EXPECT_EQ(rotation.due(), Cause::none);
  rotation.before_records(rotation.dated(at(days(101) + 1h)), 0);
  EXPECT_EQ(rotation.date(), friday + days(1));
}

TEST(Rotation, PeriodsEndOnTheHourAndStayDueUntilAFileIsBegun) {
  Rotation rotation({.every = 1h}, at(9h + 30min));
  rotation.count_records();
  rotation.pass_time(at(10h - 1ns));
  EXPECT_EQ(rotation.due(), Cause::none);
  for (const auto time : {10h, 11h}) {
    rotation.pass_time(at(time));
    EXPECT_EQ(rotation.due(), Cause::limit);
  }
  rotation.begin_file();
  rotation.pass_time(at(12h));
  EXPECT_EQ(rotation.due(), Cause::none);
}

}  // namespace
}  // namespace tapeline::feeds
