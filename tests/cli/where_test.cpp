// The expression language, through --where. random_expressions.py checks its arithmetic.

#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class Where : public JobCommand {
 protected:
  Where() {
    write("t.csv",
          "ts_event,symbol,price,size,side,conditions\n1,IBM,0.1,100,B,@F\n2,O'N,0.3,0,S,\n"
          "3,AIG,,50,,@ T\n4,IBM,-2.5,0.5,B,F\n");
  }

  Outcome select(const std::string& expression, const std::string& input = "t.csv --as trades") {
    write("expression", expression);
    return run("tapeline merge " + input + " --where \"$(cat expression)\" -o out.csv");
  }
  std::string kept(const std::string& expression, const std::string& input = "t.csv --as trades") {
    const Outcome outcome = select(expression, input);
    EXPECT_EQ(outcome.status, 0) << expression << '\n' << outcome.err;
    return times_in("out.csv");
  }
};

TEST_F(Where, NumbersAreExact) {
  EXPECT_EQ(kept("price + 0.2 == 0.3"), "1");
  EXPECT_EQ(kept("price / 3 * 3 = price"), "1 2 4");
  EXPECT_EQ(kept("price > 0.0999999999999"), "1 2");
  EXPECT_EQ(kept("floor(price) = -3 and price % 2 = 1.5"), "4");
  EXPECT_EQ(kept("size in (0.5, 1e2)"), "1 4");
}

TEST_F(Where, Texts) {
  EXPECT_EQ(kept("symbol = 'O''N' OR Symbol < \"B\""), "2 3");
  EXPECT_EQ(kept("symbol not in ['IBM', 'AIG']"), "2");
  EXPECT_EQ(kept("'F' in conditions and side = 'B'"), "1 4");
  EXPECT_EQ(kept("hash(symbol) = " + std::to_string(0x70ca20a20f298389)), "1 4");
  EXPECT_EQ(kept("hash(price) = hash('0.1')"), "1");
}

TEST_F(Where, AnUnknownValueIsNeitherTrueNorFalse) {
  EXPECT_EQ(kept("price > 0"), "1 2");
  EXPECT_EQ(kept("not price > 0"), "4");
  EXPECT_EQ(kept("price > 0 or size = 50"), "1 2 3");
  EXPECT_EQ(kept("price is null and no_price"), "3");
}

TEST_F(Where, AFaultRejectsItsRowUnlessTheOtherSideSettlesIt) {
  EXPECT_EQ(kept("size > 0 and price / size < 0"), "4");
  EXPECT_EQ(select("price / size < 0").status, 3);
  EXPECT_EQ(kept("price / size < 0", "t.csv --as trades --rejects r.csv"), "4");
  EXPECT_THAT(read("r.csv"), HasSubstr("O'N"));
}

TEST_F(Where, TimesMayBeWrittenAsTheFromFlagTakesThem) {
  write("day.csv", "n,time\n1,2026-03-09T09:29:59-04:00\n2,2026-03-09T13:30:00Z\n");
  EXPECT_EQ(kept("time >= '09:30'", "day.csv --tz America/New_York"), "2");
  EXPECT_EQ(kept("time < '2026-03-09T13:30:00Z'", "day.csv"), "1");
  EXPECT_EQ(kept("ts_event + 1us > 1002"), "3 4");
}

TEST_F(Where, ATablesCellsAreNumbersOrTextsAsTheyAreUsed) {
  write("rows.csv", "time;Unit Price;code\n1;1,50;007\n2;10,25;7\n3;;70\n");
  EXPECT_EQ(kept("`unit price` > 2", "rows.csv"), "2");
  EXPECT_EQ(kept("code = 7", "rows.csv"), "1 2");
  EXPECT_EQ(kept("code = '7'", "rows.csv"), "2");
  EXPECT_EQ(kept("`Unit Price` is null", "rows.csv"), "3");
}

TEST_F(Where, AMistakeIsNamedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"size >= 100 && price > 1", "character 13: write 'and'"},
      {"symbol = IBM", "A text goes in 'quotes'"},
      {"symbol = \u2018IBM\u2019", "curly quote"},
      {"1 < size < 5", "do not chain"},
      {"kind = 'bust'", "'cancel'"},
      {"price = null", "is null"},
      {"(size > 1", "Add ')'"},
      {"abs(size) > 1", "no function 'abs'"},
      {"ts_event > 09:30", "a time goes in quotes"},
      {"", "ends too soon"},
      {std::string(50'000, '('), "64 deep"}};
  for (const auto& [expression, advice] : mistakes) {
    const Outcome outcome = select(expression);
    EXPECT_EQ(outcome.status, 2) << advice;
    EXPECT_THAT(outcome.err, HasSubstr(advice));
  }
  EXPECT_FALSE(files().contains("out.csv"));
}

}  // namespace
}  // namespace tapeline::testing
