#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "feeds/dbn/dbn_bytes.hpp"
#include "feeds/feed_rig.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/dbn/venue.hpp"
#include "support/market_data.hpp"

namespace tapeline::testing::dbn {
namespace {

using feeds::Likeness;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

const std::string head = Metadata{}.bytes();
const std::string trade = Record{}.bytes();
const std::string line =
    "1719878400000000001,1719878400000000002,XNYS,BRK.B,410.25,12,B,trade,,77,,";

std::string at_byte(std::size_t offset) { return "byte " + std::to_string(offset) + ": "; }

struct Dbn : ::testing::Test, FeedRig {
  /// Also checks that the way the bytes arrive changes nothing.
  Lines read(const std::string& bytes, std::size_t step = 7) {
    input.findings = {};
    const Lines in_pieces = read_file(feeds::dbn_file, bytes, step);
    const feeds::Findings found = std::exchange(input.findings, {});
    Lines lines = read_file(feeds::dbn_file, bytes);
    EXPECT_EQ(lines, in_pieces);
    EXPECT_EQ(losses(), texts_of(found.losses()));
    return lines;
  }
  void expect_refusal(const std::string& bytes, const std::string& message) {
    EXPECT_THAT([&] { read(bytes, 1); }, ThrowsMessage<feeds::FeedError>(HasSubstr(message)));
  }
  [[nodiscard]] Lines losses() const { return tapeline::texts_of(input.findings.losses()); }
  [[nodiscard]] Lines notes() const { return tapeline::texts_of(input.findings.notes()); }
};

TEST_F(Dbn, RealFilesAgreeWithDatabentosOwnDecoder) {
  REQUIRE_MARKET_DATA();
  const NamedFields venues{{"1", "GLBX"},  {"2", "XNAS"},  {"23", "EMLD"},
                           {"26", "XISX"}, {"37", "MXOP"}, {"95", ""}};
  const NamedFields sides{{"A", "S"}, {"B", "B"}, {"N", ""}};
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(market_data() / "dbn")) {
    if (entry.path().extension() == ".csv") {
      continue;
    }
    Lines expected;
    for (NamedFields& row : named_rows(contents_of(entry.path().string() + ".expected.csv"))) {
      std::string price = row["price"].substr(0, row["price"].find_last_not_of('0') + 1);
      price.resize(price.size() - (price.ends_with('.') ? 1 : 0));
      expected.push_back(row["ts_ns"] + ',' + row["ts_recv_ns"] + ',' +
                         venues.at(row["publisher_id"]) + ',' + row["symbol"] + ',' + price + ',' +
                         row["size"] + ',' + sides.at(row["side"]) + ",trade,," + row["seq"] +
                         ",,");
    }
    EXPECT_EQ(read(contents_of(entry.path())), expected) << entry.path();
    EXPECT_THAT(losses(), IsEmpty());
    EXPECT_THAT(notes(), IsEmpty());
    ++files;
  }
  EXPECT_GE(files, 8U);
}

TEST_F(Dbn, IsRecognisedByItsFirstBytesAndTextIsNot) {
  const auto recognise = feeds::dbn_file.recognise;
  EXPECT_EQ(recognise("DBN\1", false), Likeness::yes);
  EXPECT_EQ(recognise("DBN\4", false), Likeness::yes);
  EXPECT_EQ(recognise("P*M\x18....DBZ", false), Likeness::yes);
  EXPECT_EQ(recognise("DBN", false), Likeness::needs_more);
  EXPECT_EQ(recognise("DBN", true), Likeness::no);
  for (const std::string_view text : {"DBN,", "DBN\t", "DBN\n", "DBN\r", "Da", "Pr"}) {
    EXPECT_EQ(recognise(text, false), Likeness::no) << text;
  }
}

TEST_F(Dbn, OnlyTradesAreRecords) {
  for (const auto& [type, length] :
       {std::pair{0x01U, 80U}, {0x0AU, 368U}, {0xA0U, 56U}, {0xB1U, 80U}, {0xC2U, 80U}}) {
    std::string file = head;
    for (const char action : std::string("ATFCMRN")) {
      file += Record{.type = type, .length = length, .action = action}.bytes();
    }
    const std::string unnumbered = line.substr(0, line.size() - 4) + ",,";
    EXPECT_THAT(read(file), ElementsAre(type < 0xB1 ? line : unnumbered)) << type;
    EXPECT_EQ(tally.all(), 1U);
  }
}

TEST_F(Dbn, UnknownTypesAreSkippedAndLongerRecordsRead) {
  const std::string strange = "\x05\xEE" + std::string(18, '\xEE');
  EXPECT_THAT(read(head + Record{.type = 0xC3, .length = 80}.bytes() + strange + trade +
                   Record{.type = 0xEE, .length = 1020}.bytes() + Record{.length = 200}.bytes()),
              ElementsAre(line, line));
  EXPECT_THAT(losses(), IsEmpty());
}

TEST_F(Dbn, UnsetFieldsAreLeftEmpty) {
  EXPECT_THAT(
      read(head + Record{.price = std::numeric_limits<std::int64_t>::max(), .side = 'A'}.bytes() +
           Record{.price = -1, .size = 0xFFFF'FFFF, .side = 'N'}.bytes() +
           Record{.ts_event = unset}.bytes() + Record{.ts_recv = unset}.bytes()),
      ElementsAre(EndsWith("BRK.B,,12,S,trade,,77,,no_price"),
                  EndsWith("BRK.B,-0.000000001,,,trade,,77,,"),
                  "1719878400000000002" + line.substr(19) + "time_inferred",
                  "1719878400000000001," + line.substr(39)));
}

TEST_F(Dbn, ImpossibleRecordsAreRejected) {
  EXPECT_THAT(
      read(head + Record{.length = 44}.bytes() +
           Record{.ts_event = unset, .ts_recv = unset}.bytes() +
           Record{.ts_recv = unset - 1}.bytes() + trade +
           Record{.type = 0x16, .length = 80}.bytes() + trade + Record{.side = '\0'}.bytes()),
      ElementsAre(line, EndsWith("no_symbol")));
  EXPECT_EQ(tally.rejected, 5U);
  EXPECT_THAT(losses(),
              ElementsAre(StartsWith(at_byte(head.size()) + "a DBN record of type 0x00 has 44 of"),
                          HasSubstr("no time"), HasSubstr("2262"), HasSubstr("80 of its 176"),
                          HasSubstr("a side that")));
}

TEST_F(Dbn, AGapUpstreamIsFlaggedOnTheNextTrade) {
  EXPECT_THAT(read(head + Record{.flags = 0x84}.bytes() + trade +
                   Record{.type = 0xA0, .length = 56, .action = 'A', .flags = 4}.bytes() + trade),
              ElementsAre(line + "gap", line, line + "gap"));
}

TEST_F(Dbn, TheVenueAndTheSpellingFollowEachRecordsPublisher) {
  const std::vector<std::pair<unsigned, std::string>> publishers{
      {1, "GLBX,BRK B"},   {4, "XPSX,BRK.B"},   {12, "XCHI,BRK.B"},  {19, "FINY,BRK.B"},
      {29, "ARCO,BRK B"},  {30, ",BRK B"},      {35, "XPHL,BRK B"},  {47, "XNAS,BRK.B"},
      {56, "FINC,BRK.B"},  {60, ",BRK.B"},      {61, "SPHR,BRK B"},  {80, "LTSE,BRK.B"},
      {92, "XNYS,BRK.B"},  {96, ",BRK.B"},      {105, "XCBF,BRK B"}, {122, "XNYS,BRK.B"},
      {133, "XADF,BRK.B"}, {145, "XOSE,BRK B"}, {0, ",BRK B"},       {65535, ",BRK B"}};
  std::string file = head;
  std::vector<::testing::Matcher<std::string>> expected;
  for (const auto& [publisher, instrument] : publishers) {
    file += Record{.publisher = publisher}.bytes();
    expected.emplace_back(HasSubstr("2," + instrument + ','));
  }
  EXPECT_THAT(read(file), ::testing::ElementsAreArray(expected));
}

TEST_F(Dbn, AnIdHasTheSymbolOfTheDayItWasReceived) {
  constexpr std::uint64_t day = 86'400'000'000'000;
  const std::string records = Record{.ts_recv = midnight - 1}.bytes() +
                              Record{.ts_event = midnight - 1, .ts_recv = midnight}.bytes() +
                              Record{.ts_recv = midnight + day}.bytes();
  for (const unsigned version : {1U, 2U, 3U}) {
    for (const Metadata& metadata :
         {Metadata{version, {{"NEW", "5"}, {"X", "4"}, {"Y", ""}, {"OLD", "5", 0, 20240702}}},
          Metadata{version, {{"5", "NEW"}, {"5", ""}, {"5", "OLD", 0, 20240702}}, 0, 1}}) {
      EXPECT_THAT(read(metadata.bytes() + records),
                  ElementsAre(HasSubstr("XNYS,OLD,"), HasSubstr("XNYS,NEW,"),
                              EndsWith("XNYS,#5,410.25,12,B,trade,,77,,no_symbol")));
      EXPECT_THAT(notes(), ElementsAre(StartsWith("1 trade has no symbol")));
    }
  }
}

TEST_F(Dbn, LiveMappingsApplyFromThenOnWithOrWithoutMetadata) {
  for (const unsigned version : {1U, 2U, 3U}) {
    std::string records = live_mapping(version, "ES.FUT", "ESU4");
    records += trade + live_mapping(version, "NQU4", "5");
    records += trade;
    for (const std::string& start : {Metadata{version}.bytes(), std::string()}) {
      EXPECT_THAT(read(start + records), ElementsAre(HasSubstr(",ESU4,"), HasSubstr(",NQU4,")));
      EXPECT_THAT(losses(), IsEmpty());
    }
  }
}

TEST_F(Dbn, JoinedFilesEachHaveTheirOwnMetadata) {
  const std::string stamped = Record{.length = 56}.bytes();
  EXPECT_THAT(read(Metadata{.version = 1, .ts_out = true}.bytes() + stamped + stamped + head +
                   Metadata{2, {}}.bytes() + trade + head + trade),
              ElementsAre(line, line, HasSubstr("#5"), line));
  EXPECT_THAT(losses(), IsEmpty());
  EXPECT_THAT(read(stamped + stamped), ElementsAre(HasSubstr("#5"), HasSubstr("#5")));
}

TEST_F(Dbn, SchemasWithoutTradesAndErrorsAreNoted) {
  read(Metadata{.schema = 6}.bytes() + Record{.type = 0x15, .length = 320}.with("Too slow\n"));
  EXPECT_THAT(notes(), ElementsAre(HasSubstr("ohlcv-1m, which holds no trades"),
                                   StartsWith(at_byte(head.size()) +
                                              "Databento reported an error: 'Too slow?'")));
}

TEST_F(Dbn, WhatCannotBeReadIsRefused) {
  const auto with = [](std::size_t offset, const std::string& bytes) {
    return (head + trade).replace(offset, bytes.size(), bytes);
  };
  expect_refusal(head + Metadata{4}.bytes(), at_byte(head.size()) + "this is DBN version 4");
  expect_refusal("P*M\x18" + little(4, 4) + "DBZ\1", "input: this is DBZ");
  expect_refusal("time,symbol,price\n1,A,2\n", "neither DBN's metadata nor any of its records");
  expect_refusal(with(4, little(0xFFFF'FFFF, 4)), "claims 4294967295 bytes");
  expect_refusal(with(4, little(head.size() - 8 + 48, 4)), "ends before its length says");
  expect_refusal(with(112, little(0xFFFF'FFFF, 4)), "holds more than its length allows");
  expect_refusal(with(53, little(0, 2)), "no room for symbols");
  expect_refusal(with(108, "\1"), "a schema of its own");
}

TEST_F(Dbn, NoCorruptLengthHidesTheRecordsAfterIt) {
  std::string file = head + trade + trade;
  for (std::uint32_t sequence = 0; sequence < 3; ++sequence) {
    file += Record{.sequence = sequence}.bytes();
  }
  file += Metadata{3, {{"NEXT", "5"}}}.bytes() + trade;
  const std::size_t offset = head.size() + trade.size();
  for (unsigned words = 0; words < 256; words += words == 11 ? 2 : 1) {
    file[offset] = static_cast<char>(words);
    EXPECT_THAT(read(file, 61), ElementsAre(line, EndsWith(",0,,gap"), EndsWith(",1,,"),
                                            EndsWith(",2,,"), HasSubstr("NEXT")))
        << words;
    EXPECT_THAT(losses().at(0), StartsWith(at_byte(offset))) << words;
  }
}

TEST_F(Dbn, DamageIsMeasuredToTheNextMetadataOrTheEnd) {
  const std::string zeros(101, '\0');
  EXPECT_THAT(read(head + zeros + head + trade + zeros), ElementsAre(line + "gap"));
  EXPECT_THAT(losses(), ElementsAre(HasSubstr("the 101 bytes from here to the next whole record"),
                                    HasSubstr("the 101 bytes from here to the end")));
}

TEST_F(Dbn, EveryCutGivesTheWholeRecordsBeforeItAndSaysSo) {
  const std::string file = head + trade + trade + trade;
  for (std::size_t size = 1; size <= file.size(); ++size) {
    const std::size_t whole = size < head.size() ? 0 : (size - head.size()) / trade.size();
    const std::size_t start = size < head.size() ? 0 : head.size() + whole * trade.size();
    ASSERT_EQ(read(file.substr(0, size), 61), Lines(whole, line)) << size;
    if (size == start) {
      ASSERT_THAT(losses(), IsEmpty()) << size;
    } else {
      ASSERT_THAT(losses(), ElementsAre(StartsWith(at_byte(start) + "the input is cut off")));
    }
  }
}

TEST_F(Dbn, TradesAreFoundAgainAfterGarbage) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::string garbage(1 + random() % 300, '\0');
    for (char& byte : garbage) {
      byte = static_cast<char>(random());
    }
    std::string file = head + garbage;
    file += trade + trade;
    ASSERT_THAT(read(file, 61), ElementsAre(StartsWith(line), line)) << "seed " << seed;
    ASSERT_THAT(losses(), SizeIs(1)) << "seed " << seed;
  }
}

TEST_F(Dbn, DamageAnywhereLeavesTheEndReadableOrIsRefused) {
  const std::string whole =
      head + live_mapping(3, "A", "B") + trade + Record{.type = 0xA0, .length = 56}.bytes() + trade;
  std::string end = head;
  end += trade + trade;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    std::string file = whole + end;
    for (int count = 0; count < 6; ++count) {
      file[random() % whole.size()] = static_cast<char>(random());
    }
    try {
      const Lines lines = read(file, 61);
      ASSERT_TRUE(lines.empty() ? !losses().empty() : lines.back() == line) << "seed " << seed;
    } catch (const feeds::FeedError& error) {
      ASSERT_THAT(error.what(), StartsWith("input: byte 0: ")) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace tapeline::testing::dbn
