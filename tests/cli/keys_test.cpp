// Which column is the key, and how its values compare.

#include <tuple>

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

class Keys : public Command {
 protected:
  /// The last letter of each row, in the order of the merge.
  std::string order_of(const std::string& arguments) {
    return output_of("tapeline merge " + arguments + " | tail -n +2 | grep -o '.$' | tr -d '\\n'");
  }
};

TEST_F(Keys, DecimalsCompareAsNumbersWithNoLimitOnDigits) {
  write("a.csv", "k,id\n10,f\n9.50,d\n-0.5,a\n18446744073709551617,h\n0.10000000000000000001,c\n");
  write("b.csv", "k;id\n9,5;e\n1e-1;b\n18446744073709551616;g\n");
  EXPECT_EQ(order_of("a.csv b.csv --key k"), "abcdefgh");
}

TEST_F(Keys, AFractionFarDownMakesThemAllDecimals) {
  write("a.csv", keys_from(1, 50'000) + "1.5\n");
  for (const std::string output : {"", " -o out; cat out"}) {
    EXPECT_TRUE(output_of("tapeline merge a.csv" + output) ==
                "time\n1\n1.5\n" + keys_from(2, 49'999).substr(5));
  }
}

TEST_F(Keys, TextComparesByItsBytes) {
  write("a.csv", "name,id\nb,e\nÉ,f\nB,b\n,a\naaaaaaaaaz,d\naaaaaaaaa,c\n");
  EXPECT_EQ(order_of("a.csv --key name"), "abcdef");
  EXPECT_EQ(order_of("a.csv --key name --from B --to b"), "bcd");
  write("n.csv", "name,id\n9,b\n10,a\n");
  EXPECT_EQ(order_of("n.csv --key name"), "ba");
  EXPECT_EQ(order_of("n.csv --key name --key-type text"), "ab");
}

TEST_F(Keys, AColumnThatIsNoTimeIsNotScaledLikeOne) {
  write("a.csv", "seq,id\n1700000000000,b\n");
  write("b.csv", "seq,id\n1800000000,a\n");
  EXPECT_EQ(order_of("a.csv b.csv --key seq"), "ab");
}

TEST_F(Keys, NumbersAllOverTheRangeAreNoTimes) {
  write("a.csv",
        "ts,id\n1700000000001,e\n5,a\n1700000000002,f\n1700000000,c\n1700000000000,d\n70,"
        "b\n1700000000003,g\n");
  EXPECT_EQ(order_of("a.csv"), "abcdefg");
}

TEST_F(Keys, ADateAndATimeAreJoinedWhateverTheyAreCalled) {
  for (const auto& [header, late, early] :
       std::vector<std::tuple<std::string, std::string, std::string>>{
           {"date,time", "20260310,93000", "20260309,150000"},
           {"Date,Time (ET)", "2026-03-10,9:30", "2026-03-09,15:00"},
           {"date,msOfDay", "2026-03-10,1", "2026-03-09,2"},
           {"date,when", "2026-03-09,1:00 PM", "2026-03-09,9:30 AM"},
           {"date,at", "20260309,1773063000001", "20260309,1773063000000"},
           {"timestamp,time_et", "2026-03-09,10:00", "2026-03-09,9:30"},
           {"session,time", "13/04/2026,9:30", "14/03/2026,10:00"},
           {",proc_time", "2026-03-09 09:30:01,3", "2026-03-09 09:30:00,12"},
           {"ex_date,time", "2026-04-01,10:00", "2026-06-01,9:30"},
           {"expiry_date,time", "2026-01-01,10:00", "2027-01-01,9:30"}}) {
    write("a.csv",
          std::string(header).append(",id\n").append(late).append(",b\n").append(early).append(
              ",a\n"));
    EXPECT_EQ(order_of("a.csv"), "ab") << header;
  }
}

TEST_F(Keys, ANamedTimeStillTakesItsDateAndANamedDateStandsAlone) {
  write("a.csv", "date,time_m,id\n20260310,9:30:00,c\n20260309,15:00:00,b\n20260309,10:00:00,a\n");
  EXPECT_EQ(order_of("a.csv --key time_m"), "abc");
  EXPECT_EQ(order_of("a.csv --key date"), "bac");
}

TEST_F(Keys, TimesOfDayTakeADateFromTheOptionOrTheFileName) {
  write("a.csv", "time,id\n9:30:00,a\n");
  write("b.csv", "time,id\n10:00:00,b\n");
  EXPECT_EQ(order_of("b.csv a.csv"), "ab");
  EXPECT_EQ(order_of("a.csv,date=2026-03-10 b.csv,date=2026-03-09"), "ba");
  output_of("mv a.csv t_20260310.csv; mv b.csv t-2026-03-09.csv");
  EXPECT_EQ(order_of("t*.csv"), "ba");
}

TEST_F(Keys, WhatTheOrderMayLackIsSaid) {
  for (const auto& [table, note] : std::vector<std::pair<std::string, std::string>>{
           {"year,month,day,time\n2026,3,10,9:30\n", "all rows are taken to be of one day"},
           {"opened,time\n2026-03-09,9:30\n", "the date is taken from 'opened'"},
           {"Date,Time,Milliseconds\n2026-03-09,9:30:00,900\n",
            "'Milliseconds' is added to the whole seconds in 'Time'"},
           {"Date,Time,GMT Offset\n2026-03-09,9:30:00,-4\n",
            "not used for the order: 'GMT Offset'"},
           {"date,update_time\n2026-03-09,2026-04-01 9:30\n",
            "taken from 'update_time', not from 'date'"}}) {
    write("a.csv", table);
    const Outcome outcome = run("tapeline merge a.csv");
    EXPECT_EQ(outcome.out, table);
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(note));
  }
}

TEST_F(Keys, AUnitMakesSmallNumbersTimes) {
  write("a.csv", "time,id\n2,b\n");
  write("b.csv", "time,id\n1500,a\n");
  EXPECT_EQ(order_of("a.csv,unit=s b.csv,unit=ms"), "ab");
}

}  // namespace
}  // namespace tapeline::testing
