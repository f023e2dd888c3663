// With --rejects, a bad row is set aside and the rest go on.

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Rejects : public Command {};

TEST_F(Rejects, EachKindOfBadRowIsKeptWithItsPlaceAndCause) {
  write("a.csv",
        "time,price\n1,1\nsoon,2\n3\n4,4,4\n5,\"5\"x\n6,\"stray\n7,7\n,8\n9,9\n10,10\n11,11\n");
  for (const std::string kind : {"rows", "trades"}) {
    const Outcome outcome =
        run("tapeline merge a.csv --rejects bad.tsv --as " + kind + " | cut -d, -f1");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, ::testing::EndsWith("\n1\n7\n9\n10\n11\n"));
    EXPECT_THAT(outcome.err, HasSubstr("in 11 = out 5 + filtered 0 + rejected 6"));
    EXPECT_EQ(output_of("cut -f1,2,4 bad.tsv"),
              "input\tline\trecord\na.csv\t3\tsoon,2\na.csv\t4\t3\na.csv\t5\t4,4,4\n"
              "a.csv\t6\t\"5,\"\"5\"\"x\"\na.csv\t7\t\"6,\"\"stray\"\na.csv\t9\t,8\n");
    EXPECT_THAT(output_of("cut -f3 bad.tsv"), HasSubstr("the row has 1 field"));
  }
}

TEST_F(Rejects, ACleanRunReplacesAnEarlierFile) {
  write("a.csv", "time\n1\n");
  write("bad.csv", "earlier");
  output_of("tapeline merge a.csv --rejects bad.csv");
  EXPECT_EQ(read("bad.csv"), "input,line,reason,record\n");
}

TEST_F(Rejects, WithoutTheFlagABadRowFarDownLeavesNoOutputAtAll) {
  write("a.csv", keys_from(0, 200'000) + "x\n");
  for (const std::string output : {"", "-o out.csv -o out.jsonl.gz"}) {
    const Outcome outcome = run("tapeline merge a.csv " + output);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("a.csv: line 200002: "));
    EXPECT_THAT(files(), ElementsAre("a.csv"));
  }
}

}  // namespace
}  // namespace tapeline::testing
