// Each message names the input, the place, the cause and the remedy.

#include <ostream>

#include "cli/command.hpp"
#include "feeds/gzip.hpp"

namespace tapeline::testing {
namespace {

using namespace std::string_literals;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

struct BadInput {
  std::string name;
  std::string bytes;  // Of b.csv.
  std::string message;
  std::string arguments = "b.csv";
};

void PrintTo(const BadInput& input, std::ostream* out) { *out << input.name; }

std::vector<BadInput> bad_inputs() {
  const std::string iso = "time\n2026-03-09T09:30:00.25-04:00\n";
  return {
      {"NoFile", "", "c.csv: cannot open: No such file.*Check the path", "c.csv"},
      {"Directory", "", "cannot read: Is a directory. Name a file", "."},
      {"TooFewFields", "time,id\n1,a\n2\n", "b.csv: line 3: .*1 field, .* has 2. Complete"},
      {"TooManyFields", "time,id\n1,\"a\nb\"\n2,c,d\n", "b.csv: line 4: .*3 fields.*Put quotes"},
      {"UnclosedQuote", "time,id\n1,\"a\n2,b\n", "b.csv: line 2: .*never closed. Close it"},
      {"TextAfterQuote", "time,id\n1,\"a\nb\"c\n", "b.csv: line 3: text follows.*Write a quote"},
      {"CarriageReturns", "time,id\r1,a\r", "b.csv: line 1: a carriage return.*LF or CRLF"},
      {"LongRow", "time,id\n1,\"" + std::string(3'000'000, 'x'), "line 2: .*limit of 1 MiB. Look"},
      {"EmptyKey", "time,id\n1,a\n,b\n", "b.csv: line 3: .*'time', the key is empty. Fill"},
      {"IntegerOverflow", "time\n1\n9223372036854775808\n", "line 3: .*5808' does not fit"},
      {"DecimalKey", "time\n1700000000.5\n", "line 2: .*is a decimal.*smaller unit"},
      {"TimeOfDay", "time\n09:30:00\n", "line 2: .*time of day with no date"},
      {"SlashedDate", "time\n03/04/2026\n", "line 2: .*'03/04/2026' is neither.*--key"},
      {"TimeAmongIntegers", "time\n1\n2026-03-09\n", "line 3: .*keys above it are integers"},
      {"IntegerAmongTimes", iso + "5\n", "line 3: .*'5' is not an ISO 8601 time. Write it as"},
      {"NoSuchDate", iso + "2026-04-31T00:00:00\n", "line 3: .*not a date and time that exists"},
      {"TenDigits", iso + "2026-03-10T00:00:00.0123456789\n", "line 3: .*9 fractional digits"},
      {"TimeOverflow", iso + "2263-01-01T00:00:00\n", "line 3: .*outside 1677-09-21 to 2262"},
      {"UnsortedTimes", iso + "2026-03-09T13:30:00Z\n",
       "line 3: .*2026-03-09T13:30:00Z comes after 2026-03-09T13:30:00.25Z on line 2. Sort"},
      {"UnsortedGroup", "time,id\n2,a\n1,b\n1,a\n", "line 4: .*within each group: 1 .* 2 on line 2",
       "b.csv --group-by id"},
      {"TooManyGroups", "time,id\n1,a\n2,b\n3,c\n", "line 4: .*more than 2 groups. Raise --groups",
       "b.csv --group-by id --groups 2"},
      {"MissingColumn", "time\n1\n", "b.csv: line 1: .*'id' is missing here, but is in a.csv",
       "a.csv b.csv"},
      {"ExtraColumn", "time,id,x\n", "b.csv: line 1: .*'x' is here, but is not in a.csv",
       "a.csv b.csv"},
      {"OtherKeyType", "time,id\n2026-03-09,a\n",
       "b.csv: line 2: .*'time' holds ISO 8601 times here.*epoch milliseconds in a.csv",
       "a.csv b.csv"},
      {"OtherEpochUnit", "time,id\n1700000000000000000,a\n",
       "b.csv: line 2: .*epoch nanoseconds here.*epoch milliseconds in a.csv", "a.csv b.csv"},
      {"OtherEpochUnitInAPipe", "time,id\n1700000000,a\n", "line 2: .*epoch seconds here",
       "a.csv <(sleep 0.1; cat b.csv)"},
      {"DateBesideTime", "date,time\n20260309,93000\n", "line 2: .*time of day beside a date"},
      {"DateBesideTaqTime", "DATE,TIME_M,SYM_ROOT\n20260309,93000,A\n",
       "line 2: .*'DATE' looks like a date beside a time in 'TIME_M'.*--key"},
      {"DateBesideZonedTime", "Date,Time (ET)\n2026-03-09,930\n", "date beside a time"},
      {"DateBesideCamelCase", "date,msOfDay\n2026-03-09,1\n", "date beside a time"},
      {"DateBesideAClock", "date,when\n2026-03-09,9:30 AM\n", "date beside a time in 'when'"},
      {"DateBesideAnEpoch", "date,at\n20260309,1773063000000\n", "date beside a time in 'at'"},
      {"DateCalledTimestamp", "timestamp,time_et\n2026-03-09,930\n", "date beside a time"},
      {"TimeBesideTradeDate", "trade_date,time\nMar 9,93000\n", "beside a date in 'trade_date'"},
      {"TimeBesideADateValue", "session,time\n03/09/2026,93000\n", "beside a date in 'session'"},
      {"TimeJustAfterMidnight", "date,time\n20260309,1800000000000\n", "time of day beside a date"},
      {"CalendarDigitsAndEpoch", "time,id\n20260309090000,a\n",
       "b.csv: line 2: .*calendar digits here.*epoch milliseconds in a.csv", "a.csv b.csv"},
      {"SinceMidnightAndEpoch", "time,id\n54000000000000,a\n",
       "a.csv: line 2: .*epoch milliseconds here.*integers in b.csv", "b.csv a.csv"},
      {"ZeroAndEpoch", "time,id\n0,a\n", "integers here .'0'., but epoch", "a.csv b.csv"},
      {"SemicolonsAndAComma", "ts;price, USD\n1;2\n", "line 1: .*separated by semicolons"},
      {"SemicolonsAndAKey", "ts;price, USD\n1;2\n", "by semicolons", "b.csv --key ts"},
      {"SemicolonsInTheSecond", "time;id, old\n1;2\n", "b.csv: .*by semicolons", "a.csv b.csv"},
      {"SemicolonsAndAQuotedComma", "\"ts\";\"price, USD\"\n", "by semicolons"},
      {"SemicolonsAfterATimeName", "time, UTC;price\n1;2\n", "by semicolons"},
      {"SemicolonsAndADecimalComma", "time, UTC;price\n1;2,5\n", "by semicolons"},
      {"SemicolonInAName", "time,a;b\n", "no column 'x'", "b.csv --key x"},
      {"SepLine", "sep=,\r\ntime,id\r\n", "line 1: a sep= line.*Remove it"},
      {"QuotedSepLine", "\"sep=;\"\ntime;id\n", "line 1: a sep= line"},
      {"NoTimeColumn", "a,b\n", "line 1: it is not clear which.*'a', 'b'. Name it with --key"},
      {"TwoTimeColumns", "sip_timestamp,x,trf_timestamp\n",
       "more than one.*: 'sip_timestamp', 'trf_timestamp'. Name it with --key"},
      {"UnknownKey", "time,id\n", "no column 'x'. Give --key one of 'time', 'id'", "b.csv --key x"},
      {"UnknownGroup", "time\n", "no column 'x'. Give --group-by one of", "b.csv --group-by x"},
      {"TwoColumnsOfOneName", "k,K\n", "2 columns are called 'k'. Rename", "b.csv --key k"},
      {"NoHeader", "1\n2\n", "b.csv: line 1: .*no header.*Add a line"},
      {"NoHeaderInTheSecond", "1,a\n", "b.csv: line 1: .*no header", "a.csv b.csv"},
      {"Tabs", "time\tid\n1\ta\n", "b.csv: line 1: .*separated by tabs.*commas"},
      {"Semicolons", "\"time\";\"price\"\n1;0,5\n", "separated by semicolons"},
      {"Bars", "\ntime|id", "b.csv: line 2: .*separated by vertical bars"},
      {"Utf16", "\xff\xfet\0\n\0"s, "b.csv: byte 0: this is UTF-16 text.*UTF-8"},
      {"Utf16InGzip", gzip("t\0i\0m\0e\0\n\0"s), "binary data or UTF-16"},
      {"Zstd", "\x28\xb5\x2f\xfd", "this is zstd data.*zstd -dc"},
      {"Workbook", "PK\x03\x04", "Excel workbook"},
      {"Capture", "\xd4\xc3\xb2\xa1", "packet capture"},
      {"JsonLines", "{\"time\":1,\"id\":2}\n", "this is JSON"},
      {"BadChecksum", gzip("time\n1\n").replace(gzip("time\n1\n").size() - 8, 4, "abcd"),
       "b.csv: byte [0-9]+: the gzip checksum does not match.*copy it again"},
  };
}

class Refusal : public Command, public ::testing::WithParamInterface<BadInput> {};

TEST_P(Refusal, ExitsWithOneAndLeavesNoOutput) {
  write("a.csv", "time,id\n1700000000000,a\n");
  write("b.csv", GetParam().bytes);
  const Outcome outcome = run("tapeline merge -o out.csv --stats s.json " + GetParam().arguments);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex(GetParam().message));
  EXPECT_THAT(files(), ::testing::ElementsAre("a.csv", "b.csv"));
}

INSTANTIATE_TEST_SUITE_P(BadInput, Refusal, ::testing::ValuesIn(bad_inputs()),
                         ::testing::PrintToStringParamName());

class CutOff : public Command {};

TEST_F(CutOff, GivesTheWholeRowsTheOffsetAndExitThree) {
  const std::string whole = gzip("time\n10\n20\n30\n", 0);
  const std::size_t size = whole.find("30") + 1;
  write("a.gz", whole.substr(0, size));
  const Outcome outcome = run("tapeline merge a.gz -o out.csv");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(read("out.csv"), "time\n10\n20\n");
  EXPECT_THAT(outcome.err, HasSubstr("a.gz: byte " + std::to_string(size) + ": "));
  EXPECT_THAT(outcome.err, ContainsRegex("cut off.*before line 4.*--allow-loss"));
  EXPECT_EQ(output_of("tapeline merge a.gz --allow-loss"), "time\n10\n20\n");
}

TEST_F(CutOff, BeforeTheHeaderIsNotAnEmptyInput) {
  write("a.gz", gzip("time\n1\n").substr(0, 5));
  write("b.csv", "time\n2\n");
  const Outcome outcome = run("tapeline merge a.gz b.csv");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "time\n2\n");
}

class Damage : public Command {
 protected:
  /// Stored blocks, so that the change reaches the text and only the checksum shows it.
  void write_damaged(const std::string& from, const std::string& to) {
    std::string bytes = gzip(keys_from(100'000, 100'000), 0);
    write("a.gz", bytes.replace(bytes.find(from), from.size(), to));
  }
};

TEST_F(Damage, IsNotBlamedOnTheTextOrOnAnotherInput) {
  write("b.csv", "time\n1\n");
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"time", "tame"},
                                                        {"time\n", "t,me\n"},
                                                        {"100000", "10x000"},
                                                        {"100500", "100100"},
                                                        {"100500", "100,00"}}) {
    write_damaged(from, to);
    for (const std::string arguments : {"a.gz b.csv", "b.csv a.gz --late fail", "- <a.gz"}) {
      const Outcome outcome = run("tapeline merge -o null: " + arguments);
      EXPECT_EQ(outcome.status, 1) << to;
      EXPECT_THAT(outcome.err, HasSubstr("The file is damaged")) << to << ' ' << arguments;
    }
  }
}

TEST_F(Damage, IsHintedAtWhereTheChecksumIsOutOfReach) {
  write_damaged("100500", "100100");
  write("cut.gz", read("a.gz").substr(0, 300'000));
  for (const std::string input : {"<(cat a.gz)", "cut.gz"}) {
    EXPECT_THAT(run("tapeline merge " + input).err, ContainsRegex("not sorted.*may be damaged"));
  }
}

TEST_F(Damage, IsNotSuggestedForASoundFile) {
  write("a.gz", gzip("time\n2\n1\n" + keys_from(3, 100'000).substr(5)));
  const Outcome outcome = run("tapeline merge a.gz");
  EXPECT_THAT(outcome.err, HasSubstr("line 3: the input is not sorted"));
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("damaged")));
}

}  // namespace
}  // namespace tapeline::testing
