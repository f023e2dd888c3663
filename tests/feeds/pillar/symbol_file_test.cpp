#include <gmock/gmock.h>

#include "feeds/gzip.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/pillar/channel.hpp"
#include "feeds/scratch_directory.hpp"

namespace tapeline::testing::pillar {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string published =
    "JAH|JAH|1|N|N|A|100|4|7|C|\n"
    "BAC PRD|BACpD|5530|N|N|A|100|6|8|P|\n";

const std::string xml = R"(<?xml version="1.0"?>
<!-- <SymbolMap> -->
<SymbolMappings xmlns="urn:x">
  <SymbolMap>
    <Symbol>JAH</Symbol><CQS_Symbol>X</CQS_Symbol><SymbolIndexNumber>1</SymbolIndexNumber>
    <PriceScaleCode>4</PriceScaleCode><NYSE_SystemID>7</NYSE_SystemID><Reserved/>
    <NYSE_Market>N</NYSE_Market></SymbolMap>
  <SymbolMap id="2">
    <NYSE_SystemID>8</NYSE_SystemID><PriceScaleCode>
      6
    </PriceScaleCode>
    <SymbolIndexNumber>5530</SymbolIndexNumber><Symbol><![CDATA[BAC PRD]]></Symbol>
    <NYSE_Market>N</NYSE_Market></SymbolMap>
</SymbolMappings>
)";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string in_utf16(const std::string& ascii) {
  std::string wide = "\xff\xfe";
  for (const char letter : ascii) {
    wide += {letter, '\0'};
  }
  return wide;
}

struct MappedChannel : Channel {
  explicit MappedChannel(const std::string& file) {
    directory.write("symbols", file);
    input.options.symbol_map = directory.path("symbols");
  }

  ScratchDirectory directory;
};

void expect_refusal(const std::string& file, const std::string& message) {
  EXPECT_THAT([&] { MappedChannel(file).send({}); },
              ThrowsMessage<feeds::FeedError>(HasSubstr("symbols: " + message)));
}

TEST(SymbolFile, IsReadHoweverItWasSaved) {
  const std::string mark = "\xef\xbb\xbf";
  const std::string header =
      "Symbol|CQS Symbol|SymbolIndex|NYSE Market|Listed|Tape|Lot|PriceScaleCode|System ID|Type|\n";
  const std::vector<std::string> files{
      published,
      published.substr(0, published.size() - 4),
      gzip(published),
      mark + replaced(published, "\n", "\r\n") + "\x1a",
      replaced(published, "\n", "\r"),
      in_utf16(replaced(header + published, "|", "\t")),
      "\n \n" + replaced(published, "\n", "\n\n||||\n"),
      replaced(published, "|", "  | "),
      replaced(header + published, "|", ","),
      "sep=;\n" + replaced(published, "|", ";"),
      "\"" + replaced(replaced(published, "|\n", "\"\n\""), "|", "\",\"") + "\"",
      "\"" + replaced(published, "\n", "\"\n\"") + "\"",
      "Symbol|b|c|d|e|f|g|h|i\n" + published,
      header + published + mark + header + published,
      std::string("index,NYSE_SystemID,SymbolIndexNumber,symbol,price_scale_code,NYSEMarket\n") +
          "0,7.0,1,JAH,4.0,N\n1,8.0,5530,BAC PRD,6.0,N\n",
      xml,
      replaced(xml, "JAH", "J&#65;H"),
      mark + replaced(xml, "SymbolMappings", "SymbolMap"),
      gzip(in_utf16(replaced(xml, "\n", "\r\n")))};
  for (const std::string& file : files) {
    EXPECT_THAT(MappedChannel(file).send(
                    {reference(7), reference(8, today + 1), execution(1), execution(5530)}),
                ElementsAre("1700000000000000005,9,XNYS,JAH,58.58,100,,trade,42,3,,",
                            "1700000001000000005,9,XNYS,BAC-D,0.5858,100,,trade,42,4,,"))
        << file;
  }
}

TEST(SymbolFile, GivesWayToTheWire) {
  MappedChannel channel(published);
  EXPECT_THAT(channel.send({reset(157), trade(1), mapping(1, "NEW", 7, 3), trade(1), trade(2)}),
              ElementsAre(HasSubstr("ARCX,JAH,58.58,"), HasSubstr("XNYS,NEW,585.8,"),
                          HasSubstr("ARCX,#2,,")));
  channel.decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(channel.input.findings.notes()),
              ElementsAre(HasSubstr("of this day and market")));
}

TEST(SymbolFile, GivesTheVenueOnlyIfItIsOfOneMarket) {
  EXPECT_THAT(MappedChannel(replaced(published, "|N|N|", "|P|N|")).send({trade(1), trade(2)}),
              ElementsAre(HasSubstr("ARCX,JAH"), HasSubstr("ARCX,#2")));
  for (const std::string& file :
       {replaced(published, "1|N|", "1|P|"), replaced(xml, ">N<", "><")}) {
    MappedChannel channel(file);
    EXPECT_THAT(channel.send({trade(1)}), ElementsAre(HasSubstr(",,JAH")));
    channel.decoder->on_input_end();
    EXPECT_THAT(tapeline::texts_of(channel.input.findings.notes()),
                ElementsAre(HasSubstr(",venue=XNYS")));
  }
}

TEST(SymbolFile, OutlastsAFailoverButNotItsDay) {
  MappedChannel channel(published);
  const auto after_a_broken_start = [&] {
    channel.decoder->on_session_start();
    channel.decoder->on_gap();
    return channel.send({trade(1), trade(5530)});
  };
  channel.send({mapping(1, "JAH"), mapping(5530, "BAC PRD", 8, 4)});
  EXPECT_THAT(after_a_broken_start(), ElementsAre(HasSubstr("JAH,58.58"), HasSubstr("#5530,,")));
  *channel.delivery.sent += 86'400 * one_second;
  EXPECT_THAT(after_a_broken_start(), ElementsAre(HasSubstr("#1,,"), HasSubstr("#5530,,")));
}

TEST(SymbolFile, ItsPartitionsCountOnlyOnceTheChannelUsesThem) {
  MappedChannel channel(published);
  channel.send({reference(7), add_order(1, 10), add_order(5530, 20), add_order(1, 30)});
  EXPECT_EQ(channel.outlet.progress(), today * one_second + 10);
}

TEST(SymbolFile, ABadLineIsNamed) {
  expect_refusal(published + "\nA|A|2|N", "line 4: a symbol needs 9 fields, but this line has 4.");
  expect_refusal("A|A|x|N|N|A|100|4|7", "line 1: the symbol index is 'x', not a whole number");
  expect_refusal("A|A|4294967296|N|N|A|100|4|7", "line 1: the symbol index is '4294967296'");
  expect_refusal("A|A|1|N|N|A|100|10|7", "line 1: the price scale code is '10'");
  expect_refusal("A|A|1|N|N|A|100|4.5|7", "line 1: the price scale code is '4.5'");
  expect_refusal("A|A|1|N|N|A|100|4|256", "line 1: the system ID is '256'");
  expect_refusal("|A|1|N|N|A|100|4|7", "line 1: the symbol is missing");
  expect_refusal(published + "\"A|A|2|N|N|A|100|4|7\n", "line 3: a quote is not closed");
  expect_refusal(replaced(xml, "<PriceScaleCode>4</PriceScaleCode>", ""),
                 "line 4: the price scale code is missing");
  expect_refusal(replaced(xml, "CQS_Symbol", "Symbol"), "line 5: one symbol has 'Symbol' twice");
  expect_refusal(replaced(xml, "</CQS_Symbol>", ""), "line 7: the XML is damaged");
}

TEST(SymbolFile, AnIndexHasOneMeaning) {
  expect_refusal(published + "B|B|1|N|N|A|100|4|7",
                 "line 3: symbol index 1 is 'B' (price scale 4, system ID 7) here, but 'JAH' "
                 "(price scale 4, system ID 7) on line 1.");
  expect_refusal(published + "JAH|JAH|1|N|N|A|100|6|7", "line 3: symbol index 1 is 'JAH'");
}

TEST(SymbolFile, OneThatIsMissingEmptyOrCutOffIsRefused) {
  expect_refusal("", "it holds no symbols");
  expect_refusal("<html></html>", "it holds no symbols");
  expect_refusal(gzip(published).substr(0, 50), "byte 50: the symbol file is cut off");
  for (std::size_t size = 1; size + 1 < xml.size(); size += 11) {
    expect_refusal(xml.substr(0, size), "");
  }
  MappedChannel channel("");
  std::filesystem::remove(*channel.input.options.symbol_map);
  EXPECT_THAT([&] { channel.send({}); }, ThrowsMessage<feeds::FeedError>(HasSubstr("cannot open")));
}

}  // namespace
}  // namespace tapeline::testing::pillar
