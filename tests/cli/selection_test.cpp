// --symbols, --from and --to.

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Selection : public Command, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    write("a.csv",
          "time,ticker,price\n2026-03-09 09:29:59.999999999,A,1\n2026-03-09 09:30,BRK.B,2\n"
          "2026-03-09 15:59:59, A ,3\n2026-03-09 16:00,AA,4\n");
  }
  Outcome prices(const std::string& arguments) {
    return run("tapeline merge --as " + GetParam() + " " + arguments +
               " | tail -n +2 | cut -d, -f" + (GetParam() == "rows" ? "3" : "5") +
               " | tr -d '\\n'");
  }
};

TEST_P(Selection, SymbolsMatchWholeAndTheRestAreCounted) {
  const Outcome outcome = prices("a.csv --symbols 'A, BRK.B'");
  EXPECT_EQ(outcome.out, "123");
  EXPECT_THAT(outcome.err, HasSubstr("in 4 = out 3 + filtered 1 + rejected 0"));
  EXPECT_THAT(prices("a.csv --symbols a").err, HasSubstr("no row was kept"));
}

TEST_P(Selection, FromIsIncludedAndToIsNot) {
  for (const std::string arguments :
       {"a.csv --from 09:30 --to 16:00",
        "a.csv --from 2026-03-09T09:30 --to 2026-03-09T12:00-04:00",
        "a.csv --from 1773048600 --to 1773072000000",
        "a.csv,tz=America/New_York --from 09:30 --to 2026-03-09T20:00Z",
        "a.csv,tz=America/New_York --from 13:30 --to 20:00 --tz UTC"}) {
    EXPECT_EQ(prices(arguments).out, "23") << arguments;
  }
}

TEST_P(Selection, WhatABoundLeftOutIsSaid) {
  const Outcome outcome = prices("a.csv --from 09:30 --tz America/New_York");
  EXPECT_EQ(outcome.out, "34");
  EXPECT_THAT(outcome.err, HasSubstr("--from 09:30 was taken as 2026-03-09T13:30:00Z"));
  EXPECT_THAT(outcome.err, HasSubstr("the first input's times were read in UTC"));
}

TEST_P(Selection, ABoundDoesNotSilentlyDifferFromTheRowsOffset) {
  write("ny.csv", "time,ticker,price\n2026-03-09T15:00:00-04:00,A,1\n");
  const Outcome outcome = prices("ny.csv --to 2026-03-09T16:00");
  EXPECT_EQ(outcome.out, "1");
  EXPECT_THAT(outcome.err, HasSubstr("taken as 2026-03-09T20:00:00Z: in -04:00"));
}

TEST_P(Selection, PlainNumbersAreBoundedByNumbers) {
  write("n.csv", "time,ticker,price\n5,A,1\n10,A,2\n20,A,3\n");
  EXPECT_EQ(prices("n.csv --from 6 --to 20").out, "2");
}

INSTANTIATE_TEST_SUITE_P(As, Selection, ::testing::Values("rows", "trades"),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace tapeline::testing
