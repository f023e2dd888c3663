// What an output is written as.

#include "cli/command.hpp"
#include "cli/stats.hpp"

namespace tapeline::testing {
namespace {

class Formats : public Command {
 protected:
  void SetUp() override { write("a.csv", "time,symbol,price\n1700000000,\"=A,\"\"1\",-1.50\n"); }
};

TEST_F(Formats, GoByTheExtensionAndMayBeMany) {
  EXPECT_EQ(output_of("tapeline merge a.csv -o o.TSV -o o.jsonl.gz -o o.csv.zst -o -,format=tsv"),
            "time\tsymbol\tprice\n1700000000\t\"=A,\"\"1\"\t-1.50\n");
  EXPECT_EQ(read("o.TSV"), "time\tsymbol\tprice\n1700000000\t\"=A,\"\"1\"\t-1.50\n");
  EXPECT_EQ(output_of("gzip -dc o.jsonl.gz"),
            R"({"time":"1700000000","symbol":"=A,\"1","price":"-1.50"})"
            "\n");
  EXPECT_EQ(output_of("zstd -dc o.csv.zst"), read("a.csv"));
}

TEST_F(Formats, TradesAreTypedInJson) {
  const Stats trade = parse_stats(output_of("tapeline merge a.csv --as trades -o -,format=jsonl"));
  EXPECT_EQ(trade.at("/ts_event"), "1700000000000000000");
  EXPECT_EQ(trade.at("/price"), "-1.5");
  EXPECT_EQ(trade.at("/size"), "null");
}

TEST_F(Formats, ForASpreadsheetTextIsNoFormulaAndNumbersStayNumbers) {
  output_of("tapeline merge a.csv -o o.csv,spreadsheet=true");
  EXPECT_EQ(read("o.csv"), "time,symbol,price\n1700000000,\"'=A,\"\"1\",-1.50\n");
}

TEST_F(Formats, TheDigestIsTheSameInAll) {
  const auto digest = [&](const std::string& output) {
    return parse_stats(output_of("tapeline merge a.csv --as trades --stats - -o " + output))
        .at("/digest");
  };
  EXPECT_EQ(digest("o.csv"), digest("o.jsonl.zst --time-format iso"));
}

TEST_F(Formats, TheSourceColumnNamesEachRowsInput) {
  write("b,1.csv", "time,symbol,price\n1600000000,B,2\n");
  EXPECT_EQ(
      output_of("tapeline merge a.csv b,1.csv,unit=s --source-column file"),
      "time,symbol,price,file\n1600000000,B,2,\"b,1.csv\"\n1700000000,\"=A,\"\"1\",-1.50,a.csv\n");
  EXPECT_THAT(output_of("tapeline merge - --source-column file --as trades <a.csv"),
              ::testing::EndsWith(",trade,,,,,standard input\n"));
}

TEST_F(Formats, AFileIsFinishedEvenIfTheReaderOfStdoutLeaves) {
  write("many.csv", keys_from(0, 300'000));
  EXPECT_EQ(output_of("tapeline merge many.csv -o - -o o.csv | head -n 1; cmp many.csv o.csv"),
            "time\n");
}

}  // namespace
}  // namespace tapeline::testing
