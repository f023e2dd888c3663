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

TEST_F(Streaming, WithoutItsFlagsDisorderStopsTheRun) {
  for (const std::string flags : {"", "--buffer 10", "--ties arrival", "--max-hold off"}) {
    const Outcome outcome = run("tapeline merge a.csv b.csv " + flags);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("a.csv: line 4: the input is not sorted"),
                                   HasSubstr("3 comes after 5 on line 3"), HasSubstr("--reorder")));
  }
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
  EXPECT_THAT(outcome.err, HasSubstr("a.csv: line 4: the key 3 is late"));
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
  const Outcome outcome = run("tapeline merge x.csv y.csv --group-by symbol --buffer 2");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("y.csv: line 7"), HasSubstr("Raise --buffer")));
}

TEST_F(Streaming, AHoldNeverGivesUpOnAFile) {
  write("even.csv", keys_from(0, 100'000, 2));
  write("odd.csv", keys_from(1, 100'000, 2));
  EXPECT_TRUE(output_of("tapeline merge even.csv odd.csv --max-hold 1ns --late fail") ==
              keys_from(0, 200'000));
}

TEST_F(Streaming, AHoldWaitsForAFileWhoseThreadIsSlowToStart) {
  write("c.csv", "time\n1\n3\n");
  for (int round = 0; round < 40; ++round) {
    ASSERT_EQ(output_of("tapeline merge c.csv b.csv --max-hold 1ns"), keys_from(1, 4));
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
  start("exec tapeline merge b.csv -");
  send("time\n3\n");
  ASSERT_TRUE(eventually([&] { return output_so_far() == "time\n2\n3\n"; }));
  send("3\n");
  EXPECT_EQ(finish().out, "time\n2\n3\n3\n4\n");
}

TEST_F(Streaming, ArrivalTiesDoNotWaitForAnEarlierInputToPassTheKey) {
  start("exec tapeline merge - b.csv --ties arrival");
  send("time\n2\n");
  EXPECT_TRUE(eventually([&] { return output_so_far() == "time\n2\n2\n"; }));
  EXPECT_EQ(finish().status, 0);
}

TEST_F(Streaming, AHoldBelowTheWindowWarns) {
  write("ms.csv", "time\n1700000000000\n");
  EXPECT_THAT(run("tapeline merge ms.csv --reorder 1s --max-hold 1ms").err,
              HasSubstr("--max-hold is below --reorder"));
}

TEST_F(Streaming, AFullBufferDoesNotCallAnEqualKeyLater) {
  write("x.csv", "time,symbol\n5,A\n5,A\n5,A\n5,A\n5,A\n");
  start("exec tapeline merge - x.csv --group-by symbol --buffer 2");
  send("time,symbol\n");
  ASSERT_TRUE(eventually([&] { return output_so_far().find("5,A") != std::string::npos; }));
  send("5,A\n");
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("one that belongs after it had to leave"));
}

}  // namespace
}  // namespace tapeline::testing
