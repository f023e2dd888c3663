// One table, as people, Windows and spreadsheets save it.

#include <ostream>

#include "cli/command.hpp"

namespace tapeline::testing {
namespace {

struct Saving {
  std::string name;
  std::string filter;  // From the clean file to this one.
  bool keeps_values = true;
  std::string options{};
};

void PrintTo(const Saving& saving, std::ostream* out) { *out << saving.name; }

std::vector<Saving> savings() {
  const std::string semicolons = R"(sed -E 's/,([^ ])/;\1/g')";
  return {
      {"ByteOrderMark", R"(printf '\xef\xbb\xbf'; cat)"},
      {"Crlf", R"(sed '/"two$/!s/$/\r/')"},
      {"CarriageReturns", R"(sed -z 's/\n\([^l]\|$\)/\r\1/g')"},
      {"NoFinalNewline", "head -c -1"},
      {"BlankRows", R"(sed '/"two$/!s/$/\n\n,,,,\n  /')"},
      {"Title", R"(printf 'Trades, March\nExported,2026-03-10\n\n'; cat)"},
      {"Utf16", "iconv -f UTF-8 -t UTF-16"},
      {"Utf16WithNoMark", "iconv -f UTF-8 -t UTF-16BE"},
      {"Utf16TabsInZstd", R"(sed -E 's/,([^ ])/\t\1/g' | iconv -f UTF-8 -t UTF-16 | zstd -q)"},
      {"Windows1252", "iconv -f UTF-8 -t WINDOWS-1252"},
      {"MacRoman", "iconv -f UTF-8 -t MACINTOSH", true, ",encoding=macintosh"},
      {"Semicolons", semicolons},
      {"SepLine", "echo 'sep=;'; " + semicolons},
      {"SpaceAfterCommas", R"(sed -E 's/,([^ ])/, \1/g')"},
      {"TrailingCommas", R"(sed '/"two$/!s/$/,/')"},
      {"NoHeader", "tail -n +2", true, ",columns=time:symbol:price:size:conditions"},
      {"HeaderAgain", R"(sed '1h; 3G')"},
      {"Gzip", "gzip"},
      {"DecimalCommas", semicolons + R"( | sed -E 's/;([0-9]+)\.([0-9]+);/;\1,\2;/')", false},
      {"Thousands", R"(sed 's/,1182.2,2500,/,"1,182.2","2,500",/')", false},
      {"Exponents", "sed 's/,0.29,/,2.9E-1,/'", false},
      {"VendorNames", "sed '1s/.*/TIMESTAMP,Ticker,Last Price ($),Qty,Cond/'", false},
  };
}

class SavedFile : public Command, public ::testing::WithParamInterface<Saving> {};

TEST_P(SavedFile, GivesTheCleanFilesResult) {
  const std::string header = "time,symbol,price,size,conditions\n";
  const std::string first = "2026-03-09T13:30:00.1Z,NESTLÉ,0.29,100,\"odd, late\"\n";
  const std::string second = "2026-03-09T13:30:00.2Z,IBM,1182.2,2500,\"two\nlines\"\n";
  write("clean.csv", header + second + first);
  output_of("(" + GetParam().filter + ") <clean.csv >saved.csv; ! cmp -s clean.csv saved.csv");

  for (const std::string& merge : {"tapeline merge saved.csv" + GetParam().options,
                                   "cat saved.csv | tapeline merge -" + GetParam().options}) {
    EXPECT_EQ(output_of(merge + " --as trades | tail -n +2"),
              "1773063000100000000,,,NESTLÉ,0.29,100,,trade,,,\"odd, late\",\n"
              "1773063000200000000,,,IBM,1182.2,2500,,trade,,,\"two\nlines\",\n");
    if (GetParam().keeps_values) {
      EXPECT_EQ(output_of(merge), std::string(header).append(first).append(second));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Ways, SavedFile, ::testing::ValuesIn(savings()),
                         ::testing::PrintToStringParamName());

class Paths : public Command {};

TEST_F(Paths, APatternGivesItsMatchesInByteOrderAndItsOptionsToEach) {
  write("b.txt", "1,b\n");
  write("Z.txt", "1,Z\n");
  EXPECT_EQ(output_of("tapeline merge '*.txt,columns=time:id'"), "time,id\n1,Z\n1,b\n");
}

TEST_F(Paths, TwoStarsReachAnyDepth) {
  output_of(
      "mkdir -p h/x/y h/.hidden; ln -s .. h/x/up; for d in h h/x h/x/y h/.hidden; do printf "
      "'id\n%s\n' $d >$d/t.csv; done");
  EXPECT_EQ(output_of("tapeline stack 'h/**/*.csv'"), "id\nh\nh/x\nh/x/y\n");
  EXPECT_EQ(output_of("tapeline stack \"$PWD/h/*/t.csv\""), "id\nh/x\n");
}

TEST_F(Paths, AFolderThatCannotBeSearchedIsNotPassedOver) {
  // Even root cannot search a link to itself.
  output_of("mkdir -p days/a; echo time >days/a/t.csv; ln -s b days/b");
  for (const std::string pattern : {"days/*/*.csv", "days/*/t.csv"}) {
    const Outcome outcome = run("tapeline merge '" + pattern + "'");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("days/b.*: cannot search"));
  }
}

TEST_F(Paths, AFileThatExistsIsNeitherAPatternNorOptions) {
  write("a[1],tz=x.csv", "\"when, exactly\"\n2\n1\n");
  EXPECT_EQ(output_of("tapeline merge 'a[1],tz=x.csv' --key 'when, exactly' | tail -n +2"),
            "1\n2\n");
  EXPECT_EQ(output_of("tapeline merge 'a[1],tz=x.csv,time=when, exactly' | tail -n +2"), "1\n2\n");
}

TEST_F(Paths, FilesThatWereSavedAlikeShareANote) {
  write("a.csv", "Trades\ntime;price\n1;2,5\n");
  const Outcome outcome = run("tapeline merge a.csv a.csv a.csv");
  EXPECT_EQ(outcome.out, "time,price\n1,\"2,5\"\n1,\"2,5\"\n1,\"2,5\"\n");
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("a.csv and 2 more: the table begins on line 2"));
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("a.csv and 2 more: its decimal commas are kept"));
}

}  // namespace
}  // namespace tapeline::testing
