// The separator, the header and the columns, from the first lines alone.

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/text/table/text_table.hpp"
#include "feeds/trickle.hpp"

namespace tapeline::feeds {
namespace {

struct Saved {
  std::string name;
  std::string bytes;
  /// The header's line, and then it and each row, with a bar after each value.
  std::string read;
  void (*advise)(TableOptions&) = [](TableOptions& /*options*/) {};
};

void PrintTo(const Saved& saved, std::ostream* out) { *out << saved.name; }

std::string read_table(const Saved& saved, std::size_t piece) {
  BlockPool pool(256);
  TableOptions options;
  saved.advise(options);
  TextTable table("a", std::make_unique<Trickle>(saved.bytes, piece), pool, options);
  while (table.read_head() == Flow::wait) {
  }
  const Header& header = table.head().header;
  std::string text = std::to_string(header.line) + " ";
  for (const std::string& name : header.names) {
    text += name + "|";
  }
  do {
    for (; table.find_row(); table.take_row()) {
      text += " ";
      for (std::size_t column = 0; column < header.names.size(); ++column) {
        text.append(table.value(column)).append("|");
      }
    }
  } while (table.cursor().read_more() != Flow::end);
  return text;
}

std::vector<Saved> tables() {
  return {
      {"Tabs", "time\tname\n1\tFoo, Inc\n", "1 time|name| 1|Foo, Inc|"},
      {"Bars", "\ntime|id", "2 time|id|"},
      {"Spaces", "time  sym px\n1 IBM   2.5\n", "1 time|sym|px| 1|IBM|2.5|"},
      {"TwoKnownNames", "time price\n1 2.5\n", "1 time|price| 1|2.5|"},
      {"SpacesInATime", "event time\n2026-03-09 09:30:00\n", "1 event time| 2026-03-09 09:30:00|"},
      {"CommaInEveryLine", "ts;price, USD\n1;2,5\n", "1 ts|price, USD| 1|2,5|"},
      {"CommaInTheTimeName", "time, UTC;price\n1;2,5\n", "1 time, UTC|price| 1|2,5|"},
      {"SemicolonInEveryLine", "time,a;b\n1,2;3\n", "1 time|a;b| 1|2;3|"},
      {"BarsInAValue", "time,levels\n1,1|2|3|4\n", "1 time|levels| 1|1|2|3|4|"},
      {"QuotedNamesAlone", "\"ts\";\"price, USD\"\n", "1 ts|price, USD|"},
      {"SepLine", "\"sep=^\"\r\ntime^id\r\n1^a\r\n", "2 time|id| 1|a|"},
      {"Padded", "time, \"a, b\"\n1, \"c, d\"\n", "1 time|a, b| 1|c, d|"},
      {"SpacesInValuesAlone", "time,id\n1, a \n", "1 time|id| 1| a |"},
      {"Markdown", "```\n| time | id |\n|---|---|\n| 1 | a |\n```\n", "2 time|id| 1|a|"},
      {"Title", "Trades, by time\n\ntime,id\n1,a\n", "3 time|id| 1|a|"},
      {"PaddedTitle", "Trades,,\n,,\nwhen,x,y\n1,a,b\n", "3 when|x|y| 1|a|b|"},
      {"TitleWithAQuote", "\"Trades\" of 5\" pipes\ntime\n1\n", "2 time| 1|"},
      {"TitleOverOneColumn", "Trades\ntime\n1\n", "2 time| 1|"},
      {"Metadata", "Source,NYSE\nDate,2026-03-09\ntime,price\n1,2\n", "3 time|price| 1|2|"},
      {"Comments", "# made 2026-03-09\n# time,price\n1,2\n", "2 # time|price| 1|2|"},
      {"NumbersAsNames", "time,2025,2026\n1,2,3\n", "1 time|2025|2026| 1|2|3|"},
      {"IndexWithNoName", ",time\n0,5\n", "1 |time| 0|5|"},
      {"EmptyColumnsAround", ",time,id,,\n,1,a,,\n", "1 time|id| 1|a|"},
      {"TrailingSeparator", "time,id\n1,a,\n2,b,\n3,c\n", "1 time|id| 1|a| 2|b| 3|c|"},
      {"AllText", "name,x\nA,b\nT,c\nsymbol,d\n", "1 name|x| A|b| T|c| symbol|d|"},
      {"TextAboveNumbers", "name\nA\nT\n7203\n", "1 name| A| T| 7203|"},
      {"HeaderAgain", "time,id\n1,a\n\xef\xbb\xbf\"TIME\",id\n2,b\n\x1a", "1 time|id| 1|a| 2|b|"},
      {"Windows1252", "time,soci\xe9t\xe9\n1,\x80\n", "1 time|société| 1|€|"},
      {"GivenNames", "1;a\n2;b\n", "1 t|x| 1|a| 2|b|",
       [](TableOptions& given) { given.columns = {"t", "x"}; }},
      {"GivenNamesOverText", "A\n7203\n", "1 x| A| 7203|",
       [](TableOptions& given) { given.columns = {"x"}; }},
      {"GivenNamesOverAHeader", "time,id\n1,a\n", "1 t|x| 1|a|",
       [](TableOptions& given) { given.columns = {"t", "x"}; }},
      {"GivenLine", "1,2\n3,4\n5,6\n", "2 3|4| 5|6|",
       [](TableOptions& given) { given.header_line = 2; }},
      {"GivenSeparator", "time\n1,5\n", "1 time| 1,5|",
       [](TableOptions& given) { given.separator = ';'; }},
      {"ExpectedName", "Names\nname\nA\n", "2 name| A|",
       [](TableOptions& given) { given.expected = {"NAME"}; }},
  };
}

TEST(Header, WithATerminalsColourCodesIsRefused) {
  EXPECT_THAT(
      [] {
        read_table({.name = "grep", .bytes = "time,\x1b[31mprice\x1b[0m,size\n1,2,3\n", .read = {}},
                   64);
      },
      ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("colour codes")));
}

class Head : public ::testing::TestWithParam<Saved> {};

TEST_P(Head, IsTheSameHoweverItsBytesArrive) {
  for (const std::size_t piece : {1U, 2U, 7U, 4096U}) {
    EXPECT_EQ(read_table(GetParam(), piece), GetParam().read) << piece;
  }
}

INSTANTIATE_TEST_SUITE_P(Tables, Head, ::testing::ValuesIn(tables()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tapeline::feeds
