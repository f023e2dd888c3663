#include <array>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "feeds/io/files/commit.hpp"
#include "feeds/io/input/row_cells.hpp"
#include "feeds/text/table/csv_record.hpp"
#include "memory_table.hpp"

namespace tapeline::feeds {
namespace {

using enum Column::Type;
using enum TableFormat;
using Table = std::vector<std::vector<std::string>>;

Table read_delimited(std::string_view lines, char separator) {
  Table table;
  CsvRecord record;
  while (!lines.empty() && record.parse(lines, {separator}, true) == CsvRecord::Outcome::complete) {
    table.emplace_back(record.fields().begin(), record.fields().end());
    lines.remove_prefix(record.stride());
  }
  return table;
}

/// Gives it a row for each line of CSV, and has them written.
void add_lines(RecordWriter& writer, const std::vector<Column>& columns, std::string_view lines) {
  for (const std::vector<std::string>& cells : read_delimited(lines, ',')) {
    std::string bytes;
    Row row;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (columns[column].type == as_typed) {
        append_csv_field(bytes, cells[column]);
      } else {
        pack_cell(bytes, cells[column]);
      }
      row.key = columns[column].type == time ? std::stoll(cells[column]) : row.key;
    }
    row.bytes = bytes.data();
    row.size =
        static_cast<std::uint32_t>(bytes.size() - (columns.front().type == as_typed ? 1 : 0));
    const Item item(row);
    EXPECT_EQ(writer.add(Rows(&item, 1)), 1U);
  }
  writer.poll(writer.poll({}));
}

std::string written(TableStyle style, const std::vector<Column>& columns, std::string_view lines) {
  MemoryTable table(style);
  table.writer().begin({.columns = columns});
  add_lines(table.writer(), columns, lines);
  table.writer().end();
  table.writer().finish();
  return table.text;
}

TEST(TableOutput, TheHeaderIsQuotedAndMadeUtf8) {
  EXPECT_EQ(written({.iso_times = true}, {{"a"}, {"b,\"c\"\xff"}}, "1,\"x,y\"\n"),
            "a,\"b,\"\"c\"\"\\xff\"\n1,\"x,y\"\n");
}

TEST(TableOutput, TsvQuotesOnlyTabsQuotesAndLineBreaks) {
  EXPECT_EQ(written({tsv}, {{"a,b"}, {"c\td"}}, "\"1,5\",x\ty\n\"\"\"\",\"a\nb\"\n,\"\r\"\n"),
            "a,b\t\"c\td\"\n1,5\t\"x\ty\"\n\"\"\"\"\t\"a\nb\"\n\t\"\r\"\n");
}

TEST(TableOutput, TsvOfLinesWithNoQuotesStillGuardsTabs) {
  EXPECT_EQ(written({tsv}, {{"a"}, {"b"}}, "1,é\n,\n"), "a\tb\n1\té\n\t\n");
  EXPECT_EQ(written({tsv}, {{"a"}, {"b"}}, "1,x\ty\n"), "a\tb\n1\t\"x\ty\"\n");
}

TEST(TableOutput, ALoneEmptyValueIsNeverABlankLine) {
  EXPECT_EQ(written({csv}, {{""}}, "\"\"\n"), "\"\"\n\"\"\n");
  EXPECT_EQ(written({tsv}, {{""}}, "\"\"\n"), "\"\"\n\"\"\n");
  EXPECT_EQ(written({jsonl}, {{""}}, "\"\"\n"), "{\"\":\"\"}\n");
}

TEST(TableOutput, JsonLinesFollowTheTypesOfTheColumns) {
  EXPECT_EQ(written({jsonl}, {{"a", as_typed}}, "007\n"), "{\"a\":\"007\"}\n");
  EXPECT_EQ(written({jsonl}, {{"b", text}, {"c", number}, {"d", time}}, "1,-37.63,-5\n,,0\n"),
            R"({"b":"1","c":-37.63,"d":-5}
{"b":"","c":null,"d":0}
)");
}

TEST(TableOutput, JsonEscapesNamesAndValues) {
  using namespace std::string_view_literals;
  EXPECT_EQ(written({jsonl}, {{"a\"\n"}}, "\"\"\"\\/\b\f\n\r\t\0\x1f é😀\"\n"sv),
            R"({"a\"\n":"\"\\/\b\f\n\r\t\u0000\u001f é😀"})"
            "\n");
}

TEST(TableOutput, JsonLosesNoValueToARepeatedName) {
  EXPECT_EQ(written({jsonl}, {{"a"}, {"a"}, {"a.1"}, {"a"}}, "1,2,3,4\n"),
            R"({"a":"1","a.2":"2","a.1":"3","a.3":"4"})"
            "\n");
}

TEST(TableOutput, IsoTimesChangeOnlyTimes) {
  const auto as = [](TableFormat format) {
    return written({.format = format, .iso_times = true},
                   {{"t", time}, {"u", number}, {"n", number}}, "1773063000000000000,,5\n");
  };
  EXPECT_EQ(as(csv), "t,u,n\n2026-03-09T13:30:00.000000000Z,,5\n");
  EXPECT_EQ(as(tsv), "t\tu\tn\n2026-03-09T13:30:00.000000000Z\t\t5\n");
  EXPECT_EQ(as(jsonl), "{\"t\":\"2026-03-09T13:30:00.000000000Z\",\"u\":null,\"n\":5}\n");
}

TEST(TableOutput, ForASpreadsheetFormulasBecomeText) {
  EXPECT_EQ(written({.spreadsheet = true}, {{"=a"}},
                    "=1+1\n+A1\n-2+3\n@x\n\ty\n\"\rz\"\n  =b\n\"=f(1,2)\"\na=b\n \n"),
            "'=a\n'=1+1\n'+A1\n'-2+3\n'@x\n'\ty\n\"'\rz\"\n'  =b\n\"'=f(1,2)\"\na=b\n \n");
  EXPECT_EQ(written({.format = tsv, .spreadsheet = true}, {{"-1"}, {"b"}}, "\"=1,2\",\tx\n"),
            "'-1\tb\n'=1,2\t\"'\tx\"\n");
  EXPECT_EQ(written({.format = jsonl, .spreadsheet = true}, {{"=a"}}, "=1\n"), "{\"=a\":\"=1\"}\n");
}

TEST(TableOutput, ForASpreadsheetNumbersStayNumbersOutsideTextColumns) {
  const std::string numbers = "-37.63\n+5\n-1e-3\n\"-1,5\"\n";
  EXPECT_EQ(written({.spreadsheet = true}, {{"a"}}, numbers), "a\n" + numbers);
  EXPECT_EQ(
      written({.spreadsheet = true}, {{"a", number}, {"b", time}, {"c", text}}, "-1.5,-2,-3\n"),
      "a,b,c\n-1.5,-2,'-3\n");
}

TEST(TableOutput, TheHeaderWaitsForTheFirstLines) {
  MemoryTable table;
  table.writer().begin({.columns = {{"a"}}});
  add_lines(table.writer(), {{"a"}}, "");
  EXPECT_EQ(table.writes, 0U);
  add_lines(table.writer(), {{"a"}}, "1\n");
  add_lines(table.writer(), {{"a"}}, "2\n");
  table.writer().finish();
  EXPECT_EQ(table.text, "a\n1\n2\n");
  EXPECT_TRUE(table.finished);
  EXPECT_FALSE(table.committed);
  Commit commit;
  table.writer().stage(commit);
  EXPECT_TRUE(table.committed);
}

TEST(TableOutput, WithNoRecordsThereIsAtMostAHeader) {
  EXPECT_EQ(written({csv}, {{"a"}, {"b"}}, ""), "a,b\n");
  EXPECT_EQ(written({jsonl}, {{"a"}}, ""), "");
  EXPECT_EQ(written({tsv}, {}, ""), "");
}

TEST(TableOutput, APrivateOutputStartsAgainWithOtherColumns) {
  MemoryTable table({tsv});
  table.is_private = true;
  table.writer().begin({.columns = {{"a"}}});
  add_lines(table.writer(), {{"a"}}, "1\n");
  EXPECT_TRUE(table.writer().is_private());
  ASSERT_TRUE(table.writer().can_rewind());
  table.writer().rewind();
  table.writer().begin({.columns = {{"b"}, {"c"}}});
  add_lines(table.writer(), {{"b"}, {"c"}}, "2,3\n");
  EXPECT_EQ(table.text, "b\tc\n2\t3\n");
}

TEST(TableOutput, APublicOutputRewindsOnlyUntilItTriesToWrite) {
  MemoryTable table;
  table.writer().begin({.columns = {{"a"}}});
  ASSERT_TRUE(table.writer().can_rewind());
  table.writer().rewind();
  table.writer().begin({.columns = {{"b"}}});
  table.full = true;
  EXPECT_THROW(add_lines(table.writer(), {{"a"}}, "1\n"), DiskFull);
  EXPECT_FALSE(table.writer().can_rewind());
  EXPECT_THROW(table.writer().rewind(), std::logic_error);
}

Table random_table(unsigned seed) {
  constexpr std::array<std::string_view, 20> pieces{
      "\"", ",",  "\t", "\n", "\r", "\r\n", "\\", {"\0", 1}, "\x01", "\x7f",
      "é",  "😀", "=",  "@",  "-",  "+",    " ",  "a",       "}",    ":"};
  std::mt19937 random(seed);
  Table table(20, std::vector<std::string>(1 + seed % 4));
  for (std::vector<std::string>& row : table) {
    for (std::string& value : row) {
      for (auto count = random() % 6; count > 0; --count) {
        value += pieces[random() % pieces.size()];
      }
    }
  }
  return table;
}

/// The first row is the header.
std::string written(TableStyle style, const Table& table) {
  std::vector<Column> columns;
  for (const std::string& name : table.front()) {
    columns.push_back({name});
  }
  std::string lines;
  for (std::size_t row = 1; row < table.size(); ++row) {
    for (const std::string& value : table[row]) {
      lines += table[row].size() == 1 && value.empty() ? "\"\"" : "";
      append_csv_field(lines, value);
    }
    lines.back() = '\n';
  }
  return written(style, columns, lines);
}

/// Reads the string that starts at `at`, and leaves `at` on its closing quote.
std::string read_json_string(const std::string& json, std::size_t& at) {
  std::string value;
  for (++at; json.at(at) != '"'; ++at) {
    EXPECT_GE(static_cast<unsigned char>(json[at]), 0x20);
    if (json[at] != '\\') {
      value += json[at];
    } else if (json.at(++at) == 'u') {
      value += static_cast<char>(std::stoi(json.substr(at + 1, 4), nullptr, 16));
      at += 4;
    } else {
      value += std::string_view("\"\\\b\f\n\r\t").at(std::string_view("\"\\bfnrt").find(json[at]));
    }
  }
  return value;
}

Table read_json_values(const std::string& json) {
  Table table;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '{') {
      table.emplace_back();
    } else if (json[at] == ':') {
      table.back().push_back(read_json_string(json, ++at));
    } else if (json[at] == '"') {
      read_json_string(json, at);
    }
  }
  return table;
}

TEST(TableOutput, AnyTextCanBeReadBack) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Table table = random_table(seed);
    ASSERT_EQ(read_delimited(written({csv}, table), ','), table);
    ASSERT_EQ(read_delimited(written({tsv}, table), '\t'), table);
    ASSERT_EQ(read_json_values(written({jsonl}, table)), Table(table.begin() + 1, table.end()));

    const std::string guarded = written({.spreadsheet = true}, table);
    for (std::vector<std::string>& row : table) {
      for (std::string& value : row) {
        const std::size_t sign = value.find_first_of("=+-@\t\r");
        value.insert(0, sign < value.size() && sign == value.find_first_not_of(' ') ? "'" : "");
      }
    }
    ASSERT_EQ(read_delimited(guarded, ','), table);
  }
}

}  // namespace
}  // namespace tapeline::feeds
