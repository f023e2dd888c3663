// Sorted files, merged exactly.

#include <array>
#include <set>

#include "cli/command.hpp"
#include "cli/stats.hpp"
#include "feeds/gzip.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Merge : public Command {};

TEST_F(Merge, WritesRowsToStdoutAndTheLedgerToStderr) {
  write("a.csv", "time,price\n1700000000000000100,0.290\n");
  write("b.csv", "time,price\n1700000000000000001,.8494\n");
  const Outcome outcome = run("tapeline merge a.csv b.csv");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "time,price\n1700000000000000001,.8494\n1700000000000000100,0.290\n");
  EXPECT_THAT(outcome.err, HasSubstr("in 2 = out 2 + filtered 0 + rejected 0 + dropped 0; late 0"));
}

TEST_F(Merge, NoKeyIsASentinel) {
  write("a.csv", "time\n-1\n9223372036854775807\n");
  write("b.csv", "time\n-9223372036854775808\n0\n9223372036854775807\n");
  for (const std::string flags : {"", "--reorder 5"}) {
    EXPECT_EQ(output_of("tapeline merge a.csv b.csv " + flags),
              "time\n-9223372036854775808\n-1\n0\n9223372036854775807\n9223372036854775807\n");
  }
}

TEST_F(Merge, EqualKeysLeaveInInputOrderOnOneCpuAndOnAll) {
  write("a.csv", "time,id\n7,a\n7,b\n");
  write("b.csv", "time,id\n7,c\n7,d\n");
  for (const std::string& flags : {std::string(), "--cpus " + std::to_string(allowed_cpus()[0])}) {
    EXPECT_EQ(output_of("tapeline merge a.csv b.csv " + flags), "time,id\n7,a\n7,b\n7,c\n7,d\n");
  }
}

TEST_F(Merge, TheKeyChoosesTheClock) {
  write("a.csv", "id,ts_recv,ts_event\nA,50,10\n");
  write("b.csv", "id,ts_recv,ts_event\nB,30,20\n");
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv | cut -c1"), "i\nA\nB\n");
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv --key ts_event | cut -c1"), "i\nA\nB\n");
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv --key TS_RECV | cut -c1"), "i\nB\nA\n");
}

TEST_F(Merge, IdenticalRowsAllSurvive) {
  write("a.csv", "time,id\n1,x\n1,x\n");
  EXPECT_EQ(output_of("tapeline merge a.csv a.csv"), "time,id\n1,x\n1,x\n1,x\n1,x\n");
}

TEST_F(Merge, TimesInDifferentZonesInterleaveByTheInstant) {
  write("a.csv", "Time\n2026-03-09T09:30:00.5-04:00\n");
  write("b.csv", "Time\n2026-03-09 13:30:00.499999999\n2026-03-09T14:30:01+01:00\n");
  EXPECT_EQ(output_of("TZ=Asia/Tokyo tapeline merge a.csv b.csv,tz=UTC"),
            "Time\n2026-03-09 13:30:00.499999999\n2026-03-09T09:30:00.5-04:00\n"
            "2026-03-09T14:30:01+01:00\n");
}

TEST_F(Merge, ColumnsFollowTheFirstInputThatHasAny) {
  write("empty.csv", "");
  write("a.csv", "\xef\xbb\xbf\"sip_timestamp\",\"a,b\"\r\n\r\n2,\"x\r\ny\"\r\n");
  write("b.csv", "\"A,B\", SIP_Timestamp\n\"z\",1");
  write("header.csv", "sip_timestamp,\"a,b\"");
  const Outcome outcome = run("tapeline merge empty.csv a.csv b.csv header.csv");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "sip_timestamp,\"a,b\"\n1,z\n2,\"x\r\ny\"\n");
  EXPECT_THAT(outcome.err, HasSubstr("empty.csv: the input is empty"));
  EXPECT_EQ(output_of("tapeline merge empty.csv"), "");
}

TEST_F(Merge, ReadsGzipByContentAndFromPipes) {
  write("joined.csv", gzip("time\n1\n") + gzip("5\n"));
  write("plain.gz", "time\n2\n");
  write("piped", gzip("time\n3\n"));
  EXPECT_EQ(output_of("cat piped | tapeline merge joined.csv plain.gz - <(printf 'time\\n4')"),
            keys_from(1, 5));
  EXPECT_EQ(output_of("tapeline merge - <piped"), "time\n3\n");
}

TEST_F(Merge, TakesMoreInputsThanDescriptors) {
  for (const long rows : {1, 6000}) {
    for (long input = 0; input < 200; ++input) {
      const std::string text = keys_from(input, rows, 200);
      write(std::to_string(input) + ".csv", input % 4 == 0 ? gzip(text, 1) : text);
    }
    EXPECT_TRUE(output_of("ulimit -n 64; tapeline merge *.csv") == keys_from(0, 200 * rows));
  }
}

TEST_F(Merge, AnInputFarAheadDoesNotDeadlockOneCpu) {
  write("ahead.csv", keys_from(200'000, 200'000));
  write("behind.csv", keys_from(0, 200'000));
  EXPECT_TRUE(output_of("taskset -c " + std::to_string(allowed_cpus()[0]) +
                        " tapeline merge ahead.csv behind.csv") == keys_from(0, 400'000));
}

TEST_F(Merge, GroupsPendingAtTheEndGiveOneDigest) {
  std::string a = "time,symbol\n";
  std::string b = a;
  for (int group = 0; group < 20; ++group) {
    (group % 2 == 0 ? a : b) += std::to_string(group % 3) + ",S" + std::to_string(group) + "\n";
  }
  write("a.csv", a);
  write("b.csv", b);
  std::set<std::string> digests;
  for (int round = 0; round < 10; ++round) {
    const Stats stats = parse_stats(
        output_of("tapeline merge a.csv b.csv --group-by symbol -o null: --stats - --late pass"));
    EXPECT_EQ(stats.at("/out"), "20");
    digests.insert(stats.at("/digest"));
  }
  EXPECT_EQ(digests.size(), 1U);
}

TEST_F(Merge, GroupedInputsNeedOnlyBeSortedWithinEachGroup) {
  // Joined without care, these two groups would be one.
  write("a.csv", "time,x,y\n5,\"p,q\",r\n7,\"p,q\",r\n1,p,\"q,r\"\n3,p,\"q,r\"\n");
  write("b.csv", "Y,time,x\n\"q,r\",2,\"p\"\nr,6,\"p,q\"\n");
  for (const std::string flags : {"", "--late fail"}) {
    EXPECT_EQ(output_of("tapeline merge a.csv b.csv --group-by x,y " + flags +
                        " >out; grep ',r$' out | cut -c1;"
                        "grep ',r\"$' out | cut -c1"),
              "5\n6\n7\n1\n2\n3\n");
  }
}

TEST_F(Merge, AWholeTimeOrALoneDateIsADefaultKey) {
  for (const std::string table :
       {"date,sentiment,volume\n2026-03-09,1,900000000\n", "date,time\n20260309,1773063000000\n",
        "date,time\n20260309,20260309093000\n", "time,expiry_date\n1773063000,2030-01-18\n",
        "time,update\n1,2\n"}) {
    write("a.csv", table);
    EXPECT_EQ(output_of("tapeline merge a.csv"), table);
  }
}

TEST_F(Merge, WarnsIfOnlySomeInputsHaveAnEvidentUnit) {
  for (const auto& [column, low, high] : std::vector<std::array<std::string, 3>>{
           {"time", "400000000", "1700000000"}, {"time", "-1", "1700000000"}}) {
    write("a.csv", std::string(column).append("\n").append(high));
    write("b.csv", std::string(column).append("\n").append(low));
    const Outcome outcome = run("tapeline merge a.csv b.csv --key " + column);
    EXPECT_EQ(outcome.status, 0) << low;
    EXPECT_EQ(outcome.out, read("b.csv").append("\n").append(high).append("\n"));
    EXPECT_THAT(outcome.err, HasSubstr("not of that unit in b.csv"));
  }
}

TEST_F(Merge, PlainIntegersOfAnySizeMergeWithNoWarning) {
  write("a", "time\n9223372036854775807\n");
  write("b", "time\n0\n");
  write("c", "time\n-1\n");
  write("d", "time\n-9223372036854775808\n");
  const Outcome outcome = run("tapeline merge a b c d");
  EXPECT_EQ(outcome.out, "time\n-9223372036854775808\n-1\n0\n9223372036854775807\n");
  EXPECT_THAT(outcome.err, ::testing::StartsWith("tapeline: in 4 = out 4"));
}

}  // namespace
}  // namespace tapeline::testing
