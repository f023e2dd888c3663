// tapeline stack.

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ContainsRegex;

class Stack : public Command {
 protected:
  void SetUp() override {
    write("a.csv", "letter,number\nD,4\nA,3\n");
    write("b.csv", "Title\nNumber;Letter\n2;C\n\n1;B\n");
  }
};

TEST_F(Stack, KeepsTheOrderOfInputsAndRowsAndNeedsNoKey) {
  write("empty.csv", "");
  const Outcome outcome = run("tapeline stack empty.csv a.csv b.csv a.csv");
  EXPECT_EQ(outcome.out, "letter,number\nD,4\nA,3\nC,2\nB,1\nD,4\nA,3\n");
  EXPECT_THAT(outcome.err, ContainsRegex("in 6 = out 6"));
}

TEST_F(Stack, AndAStableSortIsAMerge) {
  EXPECT_EQ(output_of("tapeline stack a.csv b.csv | tapeline merge - --key letter"),
            output_of("tapeline merge a.csv b.csv --key letter"));
}

TEST_F(Stack, RefusesOtherColumnsNamingBothInputs) {
  write("c.csv", "letter\nZ\n");
  const Outcome outcome = run("tapeline stack a.csv c.csv");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err,
              ContainsRegex("c.csv: line 1: .*'number' is missing here, but is in a.csv"));
}

TEST_F(Stack, SharesTheFlagsThatSelectAndWrite) {
  write("t.csv", "time,symbol,price\n3,A,1\n2,B,2\nx,A,3\n1,A,4\n0,A,5\n");
  EXPECT_EQ(output_of("tapeline stack t.csv --as trades --symbols A --from 1 --rejects bad.csv "
                      "--source-column file | cut -d, -f1,13"),
            "ts_event,file\n3,t.csv\n1,t.csv\n");
  EXPECT_EQ(output_of("tail -n +2 bad.csv | cut -d, -f2"), "4\n");
}

TEST_F(Stack, DrainsOnePipeBeforeItNeedsTheNext) {
  write("many.csv", keys_from(0, 100'000));
  EXPECT_EQ(
      output_of("mkfifo p q; (cat many.csv >p; cat many.csv >q) & tapeline stack p q | wc -l"),
      "200001\n");
}

}  // namespace
}  // namespace tapeline::testing
