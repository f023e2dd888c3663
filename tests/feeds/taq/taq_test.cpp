#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "feeds/feed_rig.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/taq/taq_reader.hpp"
#include "support/market_data.hpp"

namespace tapeline::feeds {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::MemoryStream;
using testing::NamedFields;
using ::testing::StartsWith;
using Lines = testing::FeedRig::Lines;
using namespace std::chrono_literals;

const std::string header =
    "Time|Exchange|Symbol|Sale Condition|Trade Volume|Trade Price|Trade Stop Stock Indicator|"
    "Trade Correction Indicator|Sequence Number|Trade Id|Source of Trade|Trade Reporting Facility|"
    "Participant Timestamp|Trade Reporting Facility TRF Timestamp|Trade Through Exempt Indicator\n";

struct Row {
  std::string time = "093000417837001";
  std::string exchange = "N";
  std::string symbol = "IBM";
  std::string conditions = " F I";
  std::string size = "0.937";
  std::string price = "250.25";
  std::string correction = "00";
  std::string seq = "12";
  std::string id = "34";
  std::string source = "C";
  std::string facility{};
  std::string participant = "093000417000002";
};

std::string text_of(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& field :
         {row.time, row.exchange, row.symbol, row.conditions, row.size, row.price, std::string("N"),
          row.correction, row.seq, row.id, row.source, row.facility, row.participant}) {
      text += field + '|';
    }
    text += "|0\n";
  }
  return text;
}

/// What Row() is on 2026-03-09, the first Monday of summer time.
const std::string usual =
    "1773063000417000002,1773063000417837001,XNYS,IBM,250.25,0.937,,trade,34,12,F I,";
const std::string one_row = header + text_of({{}});

class Taq : public ::testing::Test {
 public:
  Taq() { rig.input.name = "EQY_US_ALL_TRADE_20260309"; }

  Lines read(const std::string& text, std::size_t step = std::string::npos) {
    rig.input.findings = {};
    rejects.clear();
    TextTable table(rig.input.name, std::make_unique<MemoryStream>(text, step), rig.pool, options);
    table.send_bad_rows_to([&](std::uint64_t, std::string_view reason, std::string_view) {
      rejects.emplace_back(reason);
    });
    TaqSetup setup{&rig.input, &table, &rig.schema};
    if (is_file) {
      setup.reopen = [&] { return std::make_unique<MemoryStream>(text, step); };
    }
    const auto reader = open_taq(setup);
    Lines lines = rig.read_all(*reader);
    line_of_last = reader->line_of(lines.size());
    return lines;
  }

  /// Fields of each trade, joined by spaces.
  Lines read(const std::string& text, const std::vector<std::string>& names) {
    Lines chosen;
    for (const NamedFields& trade : named(read(text))) {
      std::string& line = chosen.emplace_back();
      for (const std::string& name : names) {
        line += (name == names.front() ? "" : " ") + trade.at(name);
      }
    }
    return chosen;
  }

  static std::vector<NamedFields> named(const Lines& lines) {
    std::string csv =
        "ts_event,ts_recv,venue,symbol,price,size,side,kind,id,seq,conditions,flags\n";
    for (const std::string& line : lines) {
      csv += line + '\n';
    }
    return testing::named_rows(csv);
  }

  std::string error_in(const std::string& text) {
    try {
      read(text);
    } catch (const FeedError& error) {
      return error.what();
    }
    return "no error";
  }

  bool claims(const std::string& names) {
    TextTable table("input", std::make_unique<MemoryStream>(names), rig.pool, {});
    return table.read_head() == Flow::data && is_taq(table.head());
  }

  [[nodiscard]] Lines notes() const { return tapeline::texts_of(rig.input.findings.notes()); }
  [[nodiscard]] Lines losses() const { return tapeline::texts_of(rig.input.findings.losses()); }

  testing::FeedRig rig;
  TableOptions options;
  bool is_file = true;
  Lines rejects;
  std::uint64_t line_of_last = 0;
};

TEST_F(Taq, IsToldFromOtherTables) {
  EXPECT_TRUE(claims(header));
  EXPECT_TRUE(claims("symbol,time,Trade.Price,trade_correction_indicator\n"));
  EXPECT_TRUE(claims("Symbol,Time,Trade\u00a0Price,Source-of-Trade\n"));
  EXPECT_TRUE(claims("price,sym_root,time_m\n"));
  EXPECT_TRUE(claims("DATE,PART_TIME,SYM_ROOT,PRICE\n"));
  EXPECT_FALSE(claims("Time,Exchange,Symbol,Price,Size\n"));
  EXPECT_FALSE(claims("Time,Exchange,Symbol,Sale Condition,Trade Volume,Trade Price\n"));
  EXPECT_FALSE(claims("Time|Exchange|Symbol|Bid_Price|Offer_Price|Participant_Timestamp\n"));
  EXPECT_FALSE(claims("DATE,TIME_M,EX,SYM_ROOT,BID,ASK\n"));
}

TEST_F(Taq, ReadsAWholeFileWithNothingToSay) {
  for (const std::string trailer : {"END|20260309|1||||||||||||\n", "END|20260309|1", "END\n\n",
                                    "END|20260309|1||||||||||||||||||||\r\n"}) {
    EXPECT_THAT(read(one_row + trailer, 1), ElementsAre(usual));
    EXPECT_EQ(rig.tally.all(), 1U) << trailer;
    EXPECT_THAT(notes(), IsEmpty());
    EXPECT_THAT(losses(), IsEmpty());
  }
  EXPECT_THAT(read(header + "END|20260309|0\n"), IsEmpty());
  EXPECT_THAT(notes(), IsEmpty());
}

TEST_F(Taq, ReadsWhatASpreadsheetSaved) {
  rig.input.name = "saved.csv";
  EXPECT_THAT(read("\xef\xbb\xbf\"SYMBOL\";trade price;TIME;Trade Id;Exchange;Trade Volume;"
                   "Sale Condition;Trade Correction Indicator;Participant Timestamp;"
                   "Sequence Number\r\n"
                   "\"IBM\";250,25;93000417837001;34;N;0,937;\" F I\";0;93000417000002.0;12\r\n"
                   "1;;END;;20260309;;;;;\r\n;;;;;;;;;\r\n"),
              ElementsAre(usual));
  EXPECT_THAT(rejects, IsEmpty());
  EXPECT_THAT(notes(), IsEmpty());
}

TEST_F(Taq, TakesCorrectionCodesAndConditionsAsKinds) {
  std::vector<Row> rows;
  for (const char* const code : {"00", "01", "7", "08", "10", "11", "12", "02"}) {
    rows.push_back({.correction = code, .id = code});
  }
  for (const char* const sale : {"@  Q", "   M", " 9  ", "#NAME?", "@O I", "5", " 6  ", "@  X"}) {
    rows.push_back({.conditions = sale});
  }
  rows.push_back({.conditions = "6", .correction = "10"});
  rows.push_back({.conditions = "M", .correction = "10"});
  EXPECT_THAT(read(header + text_of(rows), {"kind", "id"}),
              ElementsAre("trade 0", "trade 1", "trade 7", "trade 8", "cancel 10", "cancel 11",
                          "cross 34", "cross 34", "cross 34", "cross 34", "cancel 34"));
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("'02' is not a correction code"),
                                   HasSubstr("'#NAME?' is not a sale condition")));
  EXPECT_EQ(rig.tally.filtered, 5U);
  EXPECT_EQ(rig.tally.all(), rows.size());
  EXPECT_EQ(line_of_last, 18U);
}

TEST_F(Taq, NamesEachVenue) {
  std::vector<Row> rows;
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    rows.push_back({.exchange = {letter}});
  }
  for (const char* const facility : {"N", "T", "Q", "B", "?"}) {
    rows.push_back({.exchange = "D", .facility = facility});
  }
  EXPECT_EQ(
      read(header + text_of(rows) + "END\n", {"venue"}),
      Lines({"XASE", "XBOS", "XCIS", "D",    "E",    "TXSE", "24EQ", "EPRL", "XISE", "EDGA", "EDGX",
             "LTSE", "XCHI", "XNYS", "O",    "ARCX", "XNAS", "R",    "S",    "XNAS", "MEMX", "IEXG",
             "CBSX", "XPSX", "BATY", "BATS", "FINY", "FINN", "FINN", "FINC", "D"}));
  EXPECT_THAT(notes(), ElementsAre(StartsWith("line 5: the exchange 'D'"), HasSubstr("'E'"),
                                   HasSubstr("'O'"), HasSubstr("'R'"), HasSubstr("'S'")));
}

TEST_F(Taq, SpellsSymbolsAsNasdaqDoes) {
  const std::string text = header + text_of({{.symbol = "BRK B"},
                                             {.symbol = "BAC PRD"},
                                             {.symbol = "CWEN A"},
                                             {.symbol = "GOOG L", .source = "N"},
                                             {.symbol = "ZXYZ A", .source = "N"}});
  EXPECT_THAT(read(text, {"symbol"}), ElementsAre("BRK.B", "BAC-D", "CWEN.A", "GOOGL", "ZXYZ.A"));
  EXPECT_THAT(read("TIME_M,SYM_ROOT,SYM_SUFFIX,PRICE\n9:30:00,CWEN,A,1\n", {"symbol"}),
              ElementsAre("CWEN.A"));
  EXPECT_THAT(notes(), Contains(HasSubstr("export TR_SOURCE")));
  rig.input.options.native_symbols = true;
  EXPECT_THAT(read(text, {"symbol"}),
              ElementsAre("BRK B", "BAC PRD", "CWEN A", "GOOG L", "ZXYZ A"));
}

TEST_F(Taq, LeavesOutIdsThatAreNoWholeNumbers) {
  const std::vector<Row> rows{{.id = ""},         {.id = "-5"},
                              {.id = "7.16E+13"}, {.seq = "", .id = "18446744073709551615"},
                              {.seq = "1.2E+07"}, {.size = "0.0000001"},
                              {.price = "twelve"}};
  EXPECT_THAT(read(header + text_of(rows) + "END|20260309|7\n", {"id", "seq"}),
              ElementsAre(" 12", " 12", " 12", "18446744073709551615 "));
  EXPECT_THAT(notes(), ElementsAre(StartsWith("line 3: the trade id '-5'")));
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("'Sequence Number'"), HasSubstr("'Trade Volume'"),
                                   HasSubstr("'Trade Price'")));
  EXPECT_THAT(losses(), IsEmpty());
}

TEST_F(Taq, PutsAParticipantsTimeOnItsOwnDay) {
  const auto at = [](const char* time, const char* participant) {
    return Row{.time = time, .participant = participant};
  };
  const std::string eight = "1773057600000000000";
  EXPECT_THAT(read(header + text_of({at("080000000000000", ""), at("80000000000000", "0"),
                                     at("080000000000000", "000000000000000"),
                                     at("080000000000000", "080000000000005"),
                                     at("080000000000000", "3932000000000"),
                                     at("080000000000000", "200000000000000"),
                                     at("5", "235959999999999"), at("235959999999999", "5")}),
                   {"ts_event", "ts_recv"}),
              ElementsAre(eight + " " + eight, eight + " " + eight, eight + " " + eight,
                          "1773057600000000005 " + eight, "1773031172000000000 " + eight,
                          "1773014400000000000 " + eight, "1773028799999999999 1773028800000000005",
                          "1773115200000000005 1773115199999999999"));
  EXPECT_THAT(notes(), Contains(AllOf(StartsWith("line 7:"), HasSubstr("day before"))));
}

TEST_F(Taq, FollowsTheWallClockWhenItChanges) {
  const std::string bell = header + text_of({{.time = "093000000000000", .participant = ""}});
  rig.input.options.date = 2026y / 3 / 8;
  EXPECT_THAT(read(bell, {"ts_event"}), ElementsAre("1772976600000000000"));
  rig.input.options.date = 2026y / 11 / 1;
  EXPECT_THAT(read(bell, {"ts_event"}), ElementsAre("1793543400000000000"));
}

TEST_F(Taq, ATradeDateBeginsOnTheEveningBefore) {
  const auto at = [](const std::string& symbol, const std::string& time, const std::string& seq) {
    return Row{.time = time + "000000000", .symbol = symbol, .seq = seq, .participant = ""};
  };
  const std::string before = "1796697000000000000";
  const std::string bell = "1796740200000000000";
  const std::string after = "1796783400000000000";
  Row over_midnight = at("A", "000000", "2");
  over_midnight.participant = "235959000000000";
  rig.input.options.date = 2026y / 12 / 8;
  EXPECT_THAT(
      read(header + text_of({at("A", "213000", "1"), over_midnight, at("A", "093000", "3"),
                             at("B", "213000", "4"), at("C", "093000", "6"), at("C", "213000", "5"),
                             at("D", "093000", "7"), at("D", "213000", "8")}),
           {"ts_event"}),
      ElementsAre(before, "1796705999000000000", bell, before, bell, before, bell, after));
  EXPECT_THAT(notes(), Contains(AllOf(StartsWith("line 2:"), HasSubstr("that evening"))));
}

TEST_F(Taq, SaysWhyATimeIsBad) {
  EXPECT_THAT(read(header + text_of({{.time = "9.30004E+13"},
                                     {.participant = "9,30004E+13"},
                                     {.time = "30:00.4"},
                                     {.time = ""},
                                     {.time = "096000000000000"},
                                     {.time = "240000000000000"},
                                     {.time = "1773063000417837001"},
                                     {.time = "9:30:00.1234567891"},
                                     {}})),
              ElementsAre(usual));
  const auto no_time = HasSubstr("is not a time of day");
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("'Time', '9.30004E+13' is in scientific notation"),
                                   HasSubstr("'Participant Timestamp', '9,30004E+13' is in sci"),
                                   HasSubstr("drops the hour"), HasSubstr("is empty"), no_time,
                                   no_time, no_time, no_time));
  read(header + text_of({{.time = "093000417", .participant = ""}}));
  EXPECT_THAT(notes(), Contains(HasSubstr("just after midnight")));

  rig.input.options.date = 2026y / 3 / 8;
  read(header + text_of({{.time = "023000000000000"}}));
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("never came")));
  rig.input.options.date = 2026y / 11 / 1;
  read(header + text_of({{.participant = "013000000000000"}}));
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("came twice")));
}

TEST_F(Taq, FindsTheDateInOptionsNameOrTrailer) {
  rig.input.name = "trades.psv";
  const std::string long_file = header + text_of(std::vector<Row>(150)) + "END|20260309|150\n";
  EXPECT_EQ(read(long_file, 5000), Lines(150, usual));
  EXPECT_THAT(error_in(one_row), AllOf(HasSubstr("no trailer"), HasSubstr(",date=")));
  is_file = false;
  EXPECT_THAT(error_in(one_row + "END|20260309|1\n"),
              AllOf(HasSubstr("pipe"), HasSubstr(",date=")));
  rig.input.name = "copied_20260310.psv";
  EXPECT_THAT(error_in(one_row + "END|20260309|1\n"),
              HasSubstr("line 3: the trailer's date is 2026-03-09"));
  rig.input.options.date = 2026y / 3 / 9;
  EXPECT_THAT(read(one_row), ElementsAre(usual));
}

TEST_F(Taq, HoldsTheRowsToTheTrailer) {
  read(one_row);
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("trailer")));
  EXPECT_THAT(losses(), IsEmpty());
  EXPECT_THAT(read(one_row + "END|20260309|2\n"), ElementsAre(usual));
  EXPECT_THAT(losses(), ElementsAre(StartsWith("line 3: the trailer counts 2 rows")));

  const std::string whole = one_row + "END|20260309|1\n";
  EXPECT_THAT(read(whole + whole), ElementsAre(usual, usual));
  EXPECT_THAT(losses(), IsEmpty());
  EXPECT_THAT(error_in(one_row + whole), HasSubstr("counts 1 rows, but 2"));
  EXPECT_THAT(error_in(whole + one_row + "END|20260310|1\n"), HasSubstr("2026-03-10"));
  EXPECT_THAT(error_in(whole + one_row), HasSubstr("rows follow the trailer"));
}

TEST_F(Taq, DoesNotTakeTheSymbolEndForATrailer) {
  EXPECT_THAT(read("Symbol,Time,Trade Price\nEND,93000000000000,12\n", {"symbol", "price"}),
              ElementsAre("END 12"));
}

TEST_F(Taq, HonoursTheOptionsAndTheSelection) {
  rig.input.options = {.venue = "HERE", .zone = Zone(), .clock_offset = -1};
  rig.schema.key = &Trade::ts_recv;
  rig.schema.selection = {{"BRK.B"}, 1773048600417837000, 1773048600417837001};
  EXPECT_THAT(read(header + text_of({{},
                                     {.time = "093000417837000", .symbol = "BRK B"},
                                     {.symbol = "BRK B"},
                                     {.time = "093000417837002", .symbol = "BRK B"}}),
                   {"ts_event", "ts_recv", "venue"}),
              ElementsAre("1773048600417000001 1773048600417837000 HERE"));
  EXPECT_EQ(rig.tally.filtered, 3U);
}

TEST_F(Taq, ReadsWrdsWithSeveralDates) {
  EXPECT_THAT(
      read("DATE,TIME_M,EX,SYM_ROOT,SYM_SUFFIX,TR_SCOND,SIZE,PRICE,TR_CORR,TR_SEQNUM,TR_ID,"
           "TR_SOURCE,TR_RF\n"
           "2026-03-06,4:06:02.246831104,P,BRK,B,TI,5,480.5,00,7,8,C,\n"
           "2026-03-09,16:00:00.5,D,AAPL,,@,100,.25,00,9,10,N,Q\n"
           ",16:00:01,P,AAPL,,@,100,1,00,9,10,N,\n"),
      ElementsAre("1772787962246831104,1772787962246831104,ARCX,BRK.B,480.5,5,,trade,8,7,TI,",
                  "1773086400500000000,1773086400500000000,FINN,AAPL,0.25,100,,trade,10,9,@,"));
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("'DATE'")));
  EXPECT_THAT(notes(), IsEmpty());
}

TEST_F(Taq, TakesNoNullForASuffixOrAConditionAndNoEmptyCrossForATrade) {
  std::string table = "DATE,TIME_M,SYM_ROOT,SYM_SUFFIX,TR_SCOND,SIZE,PRICE\n";
  for (const char* const nulls : {"NA,NA", "NULL,NULL", "None,None", "nan,nan", "\\N,\\N"}) {
    table.append("20260309,10:00:00,IBM,").append(nulls).append(",1,2\n");
  }
  EXPECT_THAT(read(table + "20260309,10:00:00,IBM,,6,0,2\n"),
              ::testing::AllOf(::testing::SizeIs(5),
                               ::testing::Each(::testing::EndsWith(",IBM,2,1,,trade,,,,"))));
  EXPECT_EQ(rig.tally.filtered, 1U);
}

TEST_F(Taq, AddsWrdsNanoseconds) {
  EXPECT_THAT(read("date,time_m,time_m_nano,part_time,part_time_nano,sym_root,price\n"
                   "20260309,09:30:00.417837,1,09:30:00.417,2.0,IBM,1\n"
                   "20260309,09:30:00.417837001,1,,,IBM,1\n"
                   "20260309,09:30:00.417837001,2,,,IBM,1\n"
                   "20260309,09:30:00,1000,,,IBM,1\n",
                   {"ts_event", "ts_recv"}),
              ElementsAre("1773063000417000002 1773063000417837001",
                          "1773063000417837001 1773063000417837001"));
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("'time_m_nano', '2'"), HasSubstr("'1000'")));
}

TEST_F(Taq, ReadsASpreadsheetsDatesOnlyIfTheyHaveOneMeaning) {
  const std::string text = "DATE,TIME_M,SYM_ROOT,PRICE\n3/9/2026,4:00:00 PM,IBM,1\n";
  EXPECT_THAT(read(text), IsEmpty());
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("date_order=")));
  options.times.date_order = DateOrder::month_first;
  EXPECT_THAT(read(text, {"ts_event"}), ElementsAre("1773086400000000000"));
  EXPECT_THAT(read("DATE,TIME_M,SYM_ROOT,PRICE\nMonday,9:30:00,IBM,1\n"), IsEmpty());
  EXPECT_THAT(rejects, ElementsAre(HasSubstr("'Monday'")));
}

TEST_F(Taq, SaysWhatMissingColumnsCost) {
  const std::string least = "PRICE,SYM_ROOT,PART_TIME\n1.5,IBM,9:30:00\n";
  EXPECT_THAT(read(least), ElementsAre("1773063000000000000,,,IBM,1.5,,,trade,,,,"));
  EXPECT_THAT(notes(),
              ElementsAre(HasSubstr("SYM_SUFFIX"), HasSubstr("TR_CORR"), HasSubstr("TR_SCOND")));
  EXPECT_THAT(error_in("SYM_ROOT,PRICE\nIBM,1\n"), HasSubstr("'Time' or 'TIME_M'"));
  EXPECT_THAT(error_in("TIME_M,PRICE\n9:30:00,1\n"), HasSubstr(",symbol=COLUMN"));
  EXPECT_THAT(error_in("TIME_M,SYM_ROOT,PRICE,price\n9:30:00,IBM,1,2\n"), HasSubstr("Rename"));
  const std::string quotes = "TIME_M,SYM_ROOT,BID\n9:30:00,IBM,1\n";
  EXPECT_THAT(error_in(quotes), HasSubstr(",price=COLUMN"));
  options.price = "bid";
  EXPECT_THAT(read(quotes, {"price"}), ElementsAre("1"));
  options.price.reset();
  rig.schema.needs_ts_recv = true;
  EXPECT_THAT(error_in(least), HasSubstr("receive time"));
}

/// On 2025-07-01, when New York's midnight was at 04:00 UTC.
std::string instant_of(const std::string& time) {
  const auto pair = [&](std::size_t at) { return std::stoll(time.substr(at, 2)); };
  return std::to_string(1751342400 + pair(0) * 3600 + pair(2) * 60 + pair(4)) + time.substr(6);
}

NamedFields expected_of(const NamedFields& row) {
  const std::map<std::string, std::string> venues{{"DN", "FINY"}, {"DT", "FINN"}, {"DQ", "FINN"},
                                                  {"K", "EDGX"},  {"P", "ARCX"},  {"Q", "XNAS"},
                                                  {"U", "MEMX"},  {"V", "IEXG"},  {"Y", "BATY"}};
  const auto text = [&](const char* name) { return std::string(trimmed(row.at(name))); };
  const auto decimal = [&](const char* name) {
    return (text(name).starts_with('.') ? "0" : "") + text(name);
  };
  const bool is_cross = text("Sale Condition").find_first_of("O56X") != std::string::npos;
  const char* const kind = is_cross ? "cross" : "trade";
  return {{"ts_event", instant_of(text("Participant Timestamp"))},
          {"ts_recv", instant_of(text("Time"))},
          {"venue", venues.at(text("Exchange") + text("Trade Reporting Facility"))},
          {"symbol", text("Symbol")},
          {"price", decimal("Trade Price")},
          {"size", decimal("Trade Volume")},
          {"side", ""},
          {"kind", text("Trade Correction Indicator") == "10" ? "cancel" : kind},
          {"id", text("Trade Id")},
          {"seq", text("Sequence Number")},
          {"conditions", text("Sale Condition")},
          {"flags", ""}};
}

TEST_F(Taq, ReadsRealRowsFieldByField) {
  REQUIRE_MARKET_DATA();
  rig.input.name = testing::market_data() / "taq/EQY_US_ALL_TRADE_20250701.psv";
  std::string text = testing::contents_of(rig.input.name);
  const std::vector<NamedFields> trades = named(read(text));
  std::ranges::replace(text, '|', ',');
  std::vector<NamedFields> expected;
  for (const NamedFields& row : testing::named_rows(text)) {
    if (row.at("Sale Condition").find_first_of("QM9") == std::string::npos &&
        row.at("Trade Correction Indicator") != "12") {
      expected.push_back(expected_of(row));
    }
  }
  EXPECT_EQ(trades, expected);
  EXPECT_EQ(rig.tally.taken, 93U);
  EXPECT_EQ(rig.tally.filtered, 20U);
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("trailer")));
}

}  // namespace
}  // namespace tapeline::feeds
