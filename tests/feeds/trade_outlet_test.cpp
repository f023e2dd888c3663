#include <gmock/gmock.h>

#include "feeds/feed_rig.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/symbols.hpp"

namespace tapeline::testing {
namespace {

using namespace std::chrono;
using feeds::date_in_name;
using feeds::nasdaq_spelling;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Symbols, EverySpellingOfAShareBecomesNasdaqs) {
  const std::vector<std::vector<std::string>> shares{{"BAC-D", "BAC PRD", "BACpD"},
                                                     {"BRK.B", "BRK B", "BRK/B", "BRK\u00a0B"},
                                                     {"ZZ-", "ZZ PR", "ZZp"},
                                                     {"ZZ+", "ZZ WS", "ZZ/WS", "ZZ.WS"},
                                                     {"ZZ+A", "ZZ WSA", "ZZ/WS/A"},
                                                     {"ZZ=", "ZZ U", "ZZ/U", "ZZ.U"},
                                                     {"ZZ^", "ZZ RT", "ZZr"},
                                                     {"ZZ#", "ZZ WI", "ZZw"},
                                                     {"ZZ^#", "ZZ RTWI", "ZZrw"},
                                                     {"ZZ-A#", "ZZ PRAWI", "ZZpAw"},
                                                     {"ZZ-$", "ZZ PRWD", "ZZp/WD"},
                                                     {"ZZ.A*", "ZZ ACL", "ZZ/A/CL"},
                                                     {"ZZ%*", "ZZ CVCL"},
                                                     {"ZZ-W", "ZZ PRW", "ZZpW"},
                                                     {"ZZ.C", "ZZ C"},
                                                     {"ZZ-C*", "ZZ PRCCL"},
                                                     {"ZZ-U", "ZZ PRU"},
                                                     {"AAPL"}};
  for (const std::vector<std::string>& spellings : shares) {
    for (const std::string& spelling : spellings) {
      EXPECT_EQ(nasdaq_spelling(spelling), spellings.front()) << spelling;
    }
  }
}

TEST(Symbols, OthersAreLeftAlone) {
  for (const char* symbol : {"", "#17", "ESH1", "ZZ XYZ", "AAPL  250221C00250000", "abc", "A,B"}) {
    EXPECT_EQ(nasdaq_spelling(symbol), symbol);
  }
}

TEST(DateInName, TakesTheUsualSpellings) {
  const sys_days day = 2020y / January / 30;
  for (const char* name : {"01302020.PSX_ITCH_50.gz", "ex20200130.TEST_ITCH_50", "S013020-v50.txt",
                           "x/2019-01-01/feed_2020-01-30.bin", "20200130/psx/itch.bin"}) {
    EXPECT_EQ(date_in_name(name), day) << name;
  }
  for (const char* name : {"", "itch50", "20201301", "202001300", "20200130_20200131", "/"}) {
    EXPECT_EQ(date_in_name(name), std::nullopt) << name;
  }
}

TEST(Addresses, AreReadAndWrittenAlike) {
  for (const char* text : {"233.54.12.111:26477", "0.0.0.0:0", "[ff02::1]:65535"}) {
    EXPECT_EQ(feeds::Address::parse(text)->text(), text);
  }
  for (const char* text : {"", "233.54.12.111", "host:1", "1.2.3.4:65536", "1.2.3.4:", "::1:5"}) {
    EXPECT_EQ(feeds::Address::parse(text), std::nullopt) << text;
  }
  EXPECT_LT(feeds::Address::parse("9.0.0.1:9"), feeds::Address::parse("10.0.0.1:1"));
}

TEST(TradeOutlet, AGapIsFlaggedOnTheNextTradeThatIsKept) {
  FeedRig rig;
  rig.schema.selection.symbols = {"BAC-D"};
  rig.input.options.clock_offset = 10;
  rig.outlet.flag_gap();
  for (const char* symbol : {"IBM", "BAC PRD", "BACpD"}) {
    rig.outlet.emit({.ts_event = 1, .ts_recv = 2, .instrument = rig.outlet.share("XNYS", symbol)});
  }
  EXPECT_THAT(rig.take_lines(), ElementsAre("11,12,XNYS,BAC-D,0,0,,trade,0,0,,gap",
                                            "11,12,XNYS,BAC-D,0,0,,trade,0,0,,"));
  EXPECT_EQ(rig.outlet.tally().filtered, 1);
}

TEST(TradeOutlet, ARejectedMessageIsALossUnlessItIsKept) {
  FeedRig rig;
  rig.outlet.reject(rig.input, 40, "it is too short.", "E\x01");
  EXPECT_THAT(tapeline::texts_of(rig.input.findings.losses()),
              ElementsAre(HasSubstr("byte 40: it is too short.")));
  std::string kept;
  rig.input.reject = [&](auto, auto, std::string_view record) { kept = record; };
  rig.outlet.reject(rig.input, 80, "it is too short.", "E\x01");
  EXPECT_EQ(kept, "4501");
  EXPECT_EQ(tapeline::texts_of(rig.input.findings.losses()).size(), 1);
  EXPECT_EQ(rig.outlet.tally().rejected, 2);
}

}  // namespace
}  // namespace tapeline::testing
