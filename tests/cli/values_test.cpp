// No digit changes, and no time is guessed.

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ContainsRegex;

class Values : public Command {
 protected:
  /// These columns of the table's trades, with no header.
  std::string trades(const std::string& input, const std::string& columns) {
    return output_of("tapeline merge --as trades " + input + " | tail -n +2 | cut -d, -f" +
                     columns);
  }
};

TEST_F(Values, NanosecondsAreOrderedAndWrittenExactly) {
  write("a.csv", "time,price\n1700000000000000100,1\n1700000000000000001,2\n");
  EXPECT_EQ(output_of("tapeline merge a.csv"),
            "time,price\n1700000000000000001,2\n1700000000000000100,1\n");
  EXPECT_EQ(trades("a.csv", "1"), "1700000000000000001\n1700000000000000100\n");
}

TEST_F(Values, TheSameDecimalsComeOut) {
  write("a.csv",
        "time,price,size\n1,0.29,0.25\n2,1.15,.1\n3,1.005,0.000001\n4,.8494,1\n5,-37.63,100.0\n");
  EXPECT_EQ(output_of("tapeline merge a.csv"), read("a.csv"));
  EXPECT_EQ(trades("a.csv", "5,6"), "0.29,0.25\n1.15,0.1\n1.005,0.000001\n0.8494,1\n-37.63,100\n");
}

TEST_F(Values, UnitsAndZonesInterleaveByTheInstant) {
  write("s.csv", "time,price\n1700000000.0025,4\n");
  write("ms.csv", "time,price\n1700000000001,2\n1700000000003,5\n");
  write("ns.csv", "time,price\n1700000000000999999,1\n1700000000003000001,6\n");
  write("iso.csv", "time,price\n2023-11-14T17:13:20.002-05:00,3\n");
  EXPECT_EQ(output_of("tapeline merge ms.csv ns.csv iso.csv s.csv | cut -d, -f2"),
            "price\n1\n2\n3\n4\n5\n6\n");
  EXPECT_EQ(trades("ms.csv iso.csv s.csv", "1"),
            "1700000000001000000\n1700000000002000000\n1700000000002500000\n1700000000003000000\n");
}

TEST_F(Values, LocalTimesFollowTheirZoneAndNeverTheHosts) {
  write("a.csv", "time,price\n2026-03-06 09:30,1\n2026-03-09 09:30,1\n");
  for (const std::string host : {"UTC", "Asia/Tokyo", "America/New_York"}) {
    const std::string merge = "TZ=" + host + " tapeline merge --as trades --time-format iso a.csv";
    EXPECT_EQ(output_of(merge + ",tz=America/New_York | cut -c1-16 | tail -n +2"),
              "2026-03-06T14:30\n2026-03-09T13:30\n");
    EXPECT_EQ(output_of(merge + " | cut -c1-16 | tail -n 1"), "2026-03-09T09:30\n");
  }
}

TEST_F(Values, ALocalTimeThatCameTwiceIsRefused) {
  write("a.csv", "time,price\n2026-11-01 00:30,1\n2026-11-01 01:30,1\n");
  const Outcome outcome = run("tapeline merge a.csv,tz=America/New_York");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ContainsRegex("a.csv: line 3: .*2026-11-01 01:30.*ambiguous"));
}

TEST_F(Values, ATimeOfDayTakesTheDateBesideIt) {
  write("dated.csv",
        "DATE,TIME_M,TICKER,PRICE\n20260310,4:06:02.246831104,A,2\n20260309,10:00:00.5,A,1\n");
  write("taq.csv", "Time|Symbol|Trade Price\n93000417837000|A|1\n");
  EXPECT_EQ(trades("dated.csv --time-format iso", "1"),
            "2026-03-09T10:00:00.500000000Z\n2026-03-10T04:06:02.246831104Z\n");
  EXPECT_EQ(output_of("tapeline merge dated.csv | cut -d, -f4"), "PRICE\n1\n2\n");
  EXPECT_EQ(trades("taq.csv,date=2026-03-09 --time-format iso", "1"),
            "2026-03-09T09:30:00.417837000Z\n");
}

TEST_F(Values, ADateThatCouldBeEitherIsRefusedUntilTheOrderIsKnown) {
  write("a.csv", "time,price\n03/04/2026,1\n");
  const Outcome outcome = run("tapeline merge a.csv");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("a.csv: line 2: .*03/04/2026.*date_order="));
  EXPECT_EQ(trades("a.csv,date_order=dmy --time-format iso", "1"),
            "2026-04-03T00:00:00.000000000Z\n");
  write("a.csv", "time,price\n03/04/2026,1\n03/13/2026,1\n");
  EXPECT_THAT(trades("a.csv --time-format iso", "1"), ::testing::StartsWith("2026-03-04T"));
}

TEST_F(Values, AnEmptyTimeNamesItsLine) {
  write("a.csv", "time,price\n2026-03-09T09:30:00Z,1\n,2\n");
  for (const std::string kind : {"rows", "trades"}) {
    const Outcome outcome = run("tapeline merge a.csv --as " + kind);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, ContainsRegex("a.csv: line 3: .*'time', the time is empty"));
  }
}

TEST_F(Values, AClockOffsetMovesARowAndCorrectsATrade) {
  write("a.csv", "time,price\n1700000000002,1\n");
  write("b.csv", "time,price\n1700000000001,2\n");
  EXPECT_EQ(output_of("tapeline merge b.csv a.csv,clock_offset=-1.5ms"),
            "time,price\n1700000000002,1\n1700000000001,2\n");
  EXPECT_EQ(trades("a.csv,clock_offset=-1.5ms", "1"), "1700000000000500000\n");
}

}  // namespace
}  // namespace tapeline::testing
