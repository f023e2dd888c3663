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

std::string repeated(const std::string& line, int count) {
  std::string lines;
  for (int copy = 0; copy < count; ++copy) {
    lines += line;
  }
  return lines;
}

std::vector<BadInput> bad_inputs() {
  const std::string iso = "time\n2026-03-09T09:30:00.25-04:00\n";
  return {
      {"NoFile", "", "c.csv: cannot open: No such file.*Check the path", "c.csv"},
      {"Directory", "", "cannot read: Is a directory. Name a file", "."},
      {"TooFewFields", "time,id\n1,a\n2\n", "b.csv: line 3: .*1 field, .* has 2. Complete"},
      {"TooManyFields", "time,id\n1,\"a\nb\"\n2,c,d\n", "b.csv: line 4: .*3 fields.*Put quotes"},
      {"UnclosedQuote", "time,id\n1,\"a\n2,b\n", "b.csv: line 2: .*never closed. Close it"},
      {"TextAfterQuote", "time,id\n1,\"a\nb\"c\n", "b.csv: line 2: text follows.*write a quote"},
      {"NoMatch", "", "c.: no file has this name or matches", "'c*'"},
      {"LongRow", "time,id\n1,\"" + std::string(3'000'000, 'x'), "line 2: .*limit of 1 MiB. Look"},
      {"EmptyKey", "time,id\n1,a\n,b\n", "b.csv: line 3: .*'time', .*is empty. Fill"},
      {"NotAnInteger", "time\n1\n1.5\n", "line 3: .*'1.5'", "b.csv --key-type integer"},
      {"LateFractionInAPipe", keys_from(0, 200) + "1.5\n", "line 202: .*--key-type decimal",
       "<(cat b.csv)"},
      {"TimeAmongIntegers", "time\n1\n2\n2026-03-09\n", "line 4: .*first keys are numbers"},
      {"IntegerAmongTimes", iso + iso.substr(5) + "5\n", "line 4: .*'5'"},
      {"OtherUnitLater", "time\n1700000000000\n1700000000001\n1700000000000000002\n",
       "line 4: .*unit="},
      {"NoSuchDate", iso + "2026-04-31T00:00:00\n", "line 3: .*2026-04-31"},
      {"TimeOverflow", iso + "2263-01-01T00:00:00\n", "line 3: .*2262"},
      {"TotalRow", "time,size\n1,5\n2,6\nTotal,11\n", "line 4: .*row of totals.*--rejects"},
      {"UnitsRow", "time,size\nms,shares\n1,5\n2,6\n", "line 2: .*row of units"},
      {"SecondTable", "time,id\n1,a\n\ntime,x,y\n2,3,4\n3,4,5\n4,5,6\n",
       "line 4: the row has 3 fields"},
      {"HeaderInAnotherOrder", "time,size\n1,5\nsize,time\n6,2\n", "line 3: a second header",
       "b.csv --rejects r.csv"},
      {"ValueWithNoName", "time,,id\n" + repeated("1,,a\n", 200) + "2,x,b\n",
       "line 202: .*column with no name"},
      {"TwoEncodings", "time,id\n1,é\n2,\xe9\n", "line 3: the row is not UTF-8"},
      {"TooManyGroups", "time,id\n1,a\n2,b\n3,c\n", "line 4: .*more than 2 groups. Raise --groups",
       "b.csv --group-by id --groups 2 --reorder 0"},
      {"MissingColumn", "time\n1\n", "b.csv: line 1: .*'id' is missing here, but is in a.csv",
       "a.csv b.csv"},
      {"ExtraColumn", "time,id,x\n", "b.csv: line 1: .*'x' is here, but is not in a.csv",
       "a.csv b.csv"},
      {"TextAndNumbers", "time,id\n1,7\n", "b.csv: line 2: .*'id' holds numbers.*text in a.csv",
       "a.csv b.csv --key id"},
      {"TimesOfDayAndEpoch", "time,id\n09:30:00,a\n",
       "b.csv: line 2: .*epoch milliseconds in a.csv.*date=", "a.csv b.csv"},
      {"SinceMidnightAndEpoch", "time,id\n54000000000000,a\n",
       "b.csv: line 2: .*no evident unit here.*epoch milliseconds in a.csv.*unit=", "b.csv a.csv"},
      {"ZeroAndEpochInAPipe", "time,id\n0,a\n", "unit here .'0'., but epoch",
       "a.csv <(sleep 0.1; cat b.csv)"},
      {"TwoDates", "open_date,close_date,time\n2026-03-09,2026-03-10,09:30\n",
       "could be the date of 'time'.*date=COLUMN"},
      {"TwoTimesBesideADate", "date,start,stop\n2026-03-09,09:30,09:31\n",
       "could be the time: 'start', 'stop'"},
      {"OffsetOnIntegers", "time\n1\n", "clock_offset= needs times", "b.csv,clock_offset=1s"},
      {"NoTimeColumn", "a,b\n", "line 1: it is not clear which.*'a', 'b'. Name it with --key"},
      {"TwoTimeColumns", "open_time,x,close_time\n",
       "more than one.*: 'open_time', 'close_time'. Name it with --key"},
      {"UnknownKey", "time,id\n", "no column 'x'. Give --key one of 'time', 'id'", "b.csv --key x"},
      {"UnknownGroup", "time\n", "no column 'x'. Give --group-by one of", "b.csv --group-by x"},
      {"NoSymbolColumn", "time\n1\n", "could be the symbol.*symbol=COLUMN", "b.csv --symbols A"},
      {"TwoColumnsOfOneName", "k,k\n", "2 columns are called 'k'. Rename", "b.csv --key k"},
      {"NoHeader", "1\n2\n", "b.csv: line 1: there is no header.*columns="},
      {"NoHeaderInTheSecond", "1,a\n", "b.csv: line 1: .*no header", "a.csv b.csv"},
      {"RowsAboveTheHeader", "1,a\n2,b\ntime,id\n3,c\n", "b.csv: line 1: there is no header"},
      {"RowsAboveAWiderHeader", "1,a,2\ntime,sym,price,size\n3,c,4,5\n",
       "line 1: there is no header"},
      {"TotalsBelowUnknownNames",
       "At,Name,Filled\n09:30,A,1\n09:31,A,2\n\nDate,Total\n2026-03-09,3\n",
       "line 5: the row has 2 fields"},
      {"TableBelowAPreamble", "Date,Account\n2026-03-09,U1\n\ntime,sym,price\n1,A,2\n",
       "line 4: .*add ,header=4"},
      {"RowNames", "\"time\" \"sym\" \"price\"\n\"1\" 5 \"A\" 1.5\n", "line 2: .*,columns=a:b:c"},
      {"UndatedInTwoZones", "time\n09:30\n",
       "no date. Add ,date=", "b.csv,tz=America/New_York b.csv,tz=Europe/London"},
      {"EveningSession", "trade_date,date,time\n2026-03-10,2026-03-09,18:00\n",
       "could be the date of 'time': 'trade_date', 'date'"},
      {"TwoStamps", "order_time,executed_at\n2026-03-09 09:30,2026-03-09 09:31\n",
       "could be the time: 'order_time', 'executed_at'"},
      {"MarkOfAnotherColumn", "time;price\n1773063000.5;1,085\n",
       "'1,085'.*decimal=", "b.csv --as trades"},
      {"NoPrice", "time,id\n1,a\n", "could be the price.*price=COLUMN", "b.csv --as trades"},
      {"TwoPrices", "time,px,prc\n1,2,3\n", "could be the price: 'px', 'prc'", "b.csv --as trades"},
      {"TooFineAPrice", "time,price\n1,0.0000000001\n", "line 2: .*'price'.*--as rows",
       "b.csv --as trades"},
      {"TooFineASize", "time,price,size\n1,1,0.0000001\n", "line 2: .*'size'.*--as rows",
       "b.csv --as trades"},
      {"EitherMark", "time;price\n1;1,234\n", "line 2: .*'1,234'.*decimal=", "b.csv --as trades"},
      {"BadSide", "time,price,side\n1,1,B\n1,1,S\n1,1,up\n", "line 4: .*'up' is not B, S",
       "b.csv --as trades"},
      {"TradeWithNoDate", "time,price\n09:30:00,1\n",
       "line 2: .*needs a date.*date=", "b.csv --as trades"},
      {"NoReceiveTime", "time,price\n1,1\n", "no column holds the receive time",
       "b.csv --as trades --key ts_recv"},
      {"Binary", "\1\2\0\3\n"s, "b.csv: byte 0: this is binary data"},
      {"Workbook", "PK\x03\x04", "Excel workbook"},
      {"CaptureAsATable", "\xd4\xc3\xb2\xa1", "packet capture", "b.csv,feed=table"},
      {"TableAsACapture", "time\n1\n", "not a pcap or pcapng capture, so feed=iex",
       "b.csv,feed=iex"},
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
  write_damaged("100500", "10x500");
  write("cut.gz", read("a.gz").substr(0, 300'000));
  for (const std::string input : {"<(cat a.gz)", "cut.gz"}) {
    EXPECT_THAT(run("tapeline merge " + input).err, ContainsRegex("10x500.*may be damaged"));
  }
}

TEST_F(Damage, IsNotSuggestedForASoundFile) {
  write("a.gz", gzip("time\n2\nx\n" + keys_from(3, 100'000).substr(5)));
  const Outcome outcome = run("tapeline merge a.gz");
  EXPECT_THAT(outcome.err, HasSubstr("line 3: in the column 'time'"));
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("damaged")));
}

}  // namespace
}  // namespace tapeline::testing
