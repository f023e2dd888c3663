// Disorder, late rows and quiet pipes.

#include "cli/command.hpp"
#include "cli/stats.hpp"

namespace tapeline::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Streaming : public Command {
 protected:
  void SetUp() override {
    write("a.csv", "time\n1\n5\n3\n");
    write("b.csv", "time\n2\n4\n");
  }
};

TEST_F(Streaming, WithoutItsFlagsOrWithSortTheOrderIsExact) {
  for (const std::string flags : {"", "--buffer 10", "--max-hold off", "--sort --reorder 0"}) {
    EXPECT_EQ(output_of("tapeline merge a.csv b.csv " + flags), keys_from(1, 5)) << flags;
  }
}

TEST_F(Streaming, AnInputMayHaveItsOwnWindow) {
  EXPECT_EQ(output_of("tapeline merge a.csv,reorder=2 b.csv"), keys_from(1, 5));
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv,reorder=2"), "time\n1\n2\n4\n5\n3\n");
}

TEST_F(Streaming, ALateRowThatIsSetAsideIsNoLoss) {
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv --late reject --rejects r.csv"),
            "time\n1\n2\n4\n5\n");
  EXPECT_EQ(read("r.csv"), "input,line,reason,record\na.csv,4,late,3\n");
}

TEST_F(Streaming, ALateTradeIsFlaggedOrNamesItsLine) {
  write("t.csv", "time,symbol,price\n5,A,1\n\n6,\"B\nC\",1\n3,A,1\n");
  EXPECT_THAT(output_of("tapeline merge t.csv --as trades --reorder 0"),
              ::testing::EndsWith("\n3,,,A,1,,,trade,,,,late\n"));
  EXPECT_THAT(run("tapeline merge t.csv --as trades --late fail").err,
              HasSubstr("t.csv: line 6: the key"));
}

TEST_F(Streaming, TradesAreGroupedAcrossInputs) {
  write("x.csv", "time,symbol,price\n5,A,1\n1,B,1\n");
  write("y.csv", "time,symbol,price\n2,B,1\n4,A,1\n");
  EXPECT_EQ(output_of("tapeline merge x.csv y.csv --as trades --group-by symbol --late fail | tail "
                      "-n +2 | sort -s -t, -k4,4 | cut -c1"),
            "4\n5\n1\n2\n");
}

TEST_F(Streaming, OneFutureTradeDoesNotMakeTheRestLate) {
  write("x.csv",
        "ts_event,ts_recv,symbol,price\n10,10,A,1\n9000000000000000000,10,A,1\n11,11,A,1\n");
  write("y.csv", "ts_event,ts_recv,symbol,price\n12,12,B,1\n13,13,B,1\n");
  EXPECT_EQ(output_of("tapeline merge x.csv y.csv --as trades --max-ahead 1s | cut -d, -f1,12"),
            "ts_event,flags\n10,\n9000000000000000000,bad_time\n11,\n12,\n13,\n");
}

TEST_F(Streaming, ALateRowPassesAndIsCounted) {
  const Outcome outcome = run("tapeline merge a.csv b.csv --reorder 0 --stats s.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "time\n1\n2\n4\n5\n3\n");
  EXPECT_THAT(outcome.err, HasSubstr("late rows were written out of order (1)"));
  const Stats stats = parse_stats(read("s.json"));
  EXPECT_EQ(stats.at("/late"), "1");
  EXPECT_EQ(stats.at("/ports/0/late"), "1");
  EXPECT_EQ(stats.at("/ports/1/late"), "0");
}

TEST_F(Streaming, LateFailNamesTheInputAndLine) {
  const Outcome outcome = run("tapeline merge b.csv a.csv --reorder 0 --late fail");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("a.csv: line 4: the key '3' is late"));
}

TEST_F(Streaming, ARejectedRowIsALoss) {
  const Outcome outcome = run("tapeline merge a.csv b.csv --late reject");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "time\n1\n2\n4\n5\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("in 5 = out 4 + filtered 0 + rejected 1"),
                                 HasSubstr("late rows were left out (1)")));
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv --late reject --allow-loss"), outcome.out);
}

TEST_F(Streaming, AWindowIsInTheKeysUnits) {
  EXPECT_EQ(output_of("tapeline merge a.csv b.csv --reorder 2"), keys_from(1, 5));
  write("ms.csv", "time\n1700000001500\n1700000000000\n");
  write("iso.csv", "time\n2026-03-09T09:30:01.5\n2026-03-09T09:30:00\n");
  for (const std::string input : {"ms.csv", "iso.csv", "<(sleep 0.1; cat ms.csv)"}) {
    EXPECT_EQ(run("tapeline merge --late fail --reorder 1.5s " + input).status, 0) << input;
    EXPECT_EQ(run("tapeline merge --late fail --reorder 1499ms " + input).status, 1) << input;
  }
}

TEST_F(Streaming, AWindowMayHoldManyBlocks) {
  write("down.csv", keys_from(150'000, 150'000, -1));
  EXPECT_TRUE(output_of("tapeline merge down.csv --reorder 150000 --buffer 200000") ==
              keys_from(1, 150'000));
}

TEST_F(Streaming, AFullBufferForcesRowsOut) {
  write("up.csv", keys_from(0, 50));
  EXPECT_EQ(output_of("tapeline merge up.csv --reorder 100 --buffer 4 --stats s.json"),
            keys_from(0, 50));
  EXPECT_NE(parse_stats(read("s.json")).at("/forced"), "0");
}

TEST_F(Streaming, AFullBufferNeverPutsAGroupSilentlyOutOfOrder) {
  write("x.csv", "time,symbol\n5,A\n6,A\n7,A\n8,A\n9,A\n");
  write("y.csv", "time,symbol\n10,B\n11,B\n12,B\n13,B\n14,B\n1,A\n");
  const Outcome outcome =
      run("tapeline merge x.csv y.csv --group-by symbol --buffer 2 --late fail");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("y.csv: line 7"), HasSubstr("--buffer")));
}

TEST_F(Streaming, AHoldChangesNothingAmongFiles) {
  write("x.csv", keys_from(20'000, 20'000, -1));
  const std::string merge = "tapeline merge x.csv b.csv --reorder 5000 --late reject --allow-loss";
  EXPECT_TRUE(output_of(merge + " --max-hold 1ns") == output_of(merge));
}

TEST_F(Streaming, AHoldNeverGivesUpOnAFile) {
  write("even.csv", keys_from(0, 100'000, 2));
  write("odd.csv", keys_from(1, 100'000, 2));
  EXPECT_TRUE(output_of("tapeline merge even.csv odd.csv <(:) --max-hold 1ns --late fail") ==
              keys_from(0, 200'000));
}

TEST_F(Streaming, AHoldWaitsForAFileWhoseThreadIsSlowToStart) {
  write("c.csv", "time\n1\n3\n");
  for (int round = 0; round < 40; ++round) {
    ASSERT_EQ(output_of("tapeline merge c.csv b.csv <(:) --max-hold 1ns"), keys_from(1, 4));
  }
}

TEST_F(Streaming, AHoldGivesUpOnAPipeThatHasSentNothing) {
  for (const std::string inputs : {"b.csv -", "- b.csv"}) {
    start("exec tapeline merge --max-hold 5ms --idle sleep " + inputs);
    ASSERT_TRUE(eventually([&] { return output_so_far() == "time\n2\n4\n"; })) << inputs;
    send("time\n3\n9\n");
    const Outcome outcome = finish();
    EXPECT_EQ(outcome.out, "time\n2\n4\n3\n9\n");
    EXPECT_THAT(outcome.err, HasSubstr("late 1,"));
  }
}

TEST_F(Streaming, RowsLeaveAsFarAsAnOpenPipeHasCome) {
  start("exec tapeline merge b.csv - --reorder 0");
  send("time\n3\n");
  ASSERT_TRUE(eventually([&] { return output_so_far() == "time\n2\n3\n"; }));
  send("3\n");
  EXPECT_EQ(finish().out, "time\n2\n3\n3\n4\n");
}

TEST_F(Streaming, ArrivalTiesDoNotWaitForAnEarlierInputToPassTheKey) {
  start("exec tapeline merge - b.csv --ties arrival --reorder 0");
  send("time\n2\n");
  EXPECT_TRUE(eventually([&] { return output_so_far() == "time\n2\n2\n"; }));
  EXPECT_EQ(finish().status, 0);
}

TEST_F(Streaming, AHoldBelowTheWindowWarns) {
  write("ms.csv", "time\n1700000000000\n");
  EXPECT_THAT(run("tapeline merge ms.csv --reorder 1s --max-hold 1ms").err,
              HasSubstr("--max-hold is below --reorder"));
}

}  // namespace
}  // namespace tapeline::testing
