#include "feeds/itch/messages.hpp"
#include "feeds/venues/itch/venue.hpp"
#include "feeds/venues/phlx/venue.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"

namespace tapeline::testing {
namespace {

using feeds::itch_protocol;
using feeds::phlx_topo_protocol;
using feeds::phlx_trade_protocol;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += hex[at] == ' ' ? 1U : 2U) {
    if (hex[at] != ' ') {
      bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
    }
  }
  return bytes;
}

/// A call or put of 2025-02-21.
std::string terms(std::uint32_t strike, char right) {
  return big(25, 1) + big(2, 1) + big(21, 1) + big(strike, 4) + right;
}

/// The loss of a stream that is given as `named` and has this one packet. It must print nothing.
std::string refusal_of(const std::string& named, const std::vector<std::string>& messages) {
  FeedRig rig;
  rig.input.options.feed = named;
  feeds::StreamDecoder stream(feeds::mold_udp64, {}, rig.input, rig.schema, rig.queue, 0);
  const std::vector<std::string_view> views(messages.begin(), messages.end());
  stream.decode({.messages = views, .arrival = {.time = midnight + bell, .input = &rig.input}});
  stream.finish();
  EXPECT_THAT(rig.take_lines(), IsEmpty());
  return tapeline::texts_of(rig.input.findings.losses()).at(0);
}

struct TradeFeed : ::testing::Test, StreamRig {
  TradeFeed() : StreamRig(phlx_trade_protocol) {}

  static std::string head(char type, std::int64_t time = bell) {
    return type + big(0, 2) + big(static_cast<std::uint64_t>(time), 8);
  }
  static std::string listing(const std::string& root, std::uint32_t strike, char right) {
    return padded(head('m') + big(9, 4) + padded(root, 8) + terms(strike, right), 63);
  }
  static std::string trade(char condition, std::int32_t price = 25'500, std::int64_t time = bell) {
    return padded(head('R', time) + big(9, 4) + big(77, 4) + condition +
                      big(static_cast<std::uint32_t>(price), 4) + big(10, 4),
                  44);
  }
  static std::string bust() {
    return head('X') + big(9, 4) + big(77, 4) + big(25'500, 4) + big(10, 4);
  }
};

TEST_F(TradeFeed, NamesOptionsAsTheOccDoesAndBreaksKeepTheirAmounts) {
  EXPECT_THAT(send({trade('I', -500), listing("AAPL", 2'500'000, 'C'), trade('a'), bust()}),
              ElementsAre(at_bell("XPHL,#9,-0.05,10,,trade,77,1,I,no_symbol"),
                          at_bell("XPHL,AAPL  250221C00250000,2.55,10,,trade,77,3,a,"),
                          at_bell("XPHL,AAPL  250221C00250000,2.55,10,,cancel,77,4,,")));
}

TEST_F(TradeFeed, AContractThatTheOccFormCannotHoldIsUnnamed) {
  EXPECT_THAT(column(symbol_column, {listing("X", 12'345, 'C'), trade('I'), listing("X", 10, 'N'),
                                     trade('I'), listing("2GOOGL", 5'000, 'P'), trade('I')}),
              ElementsAre("#9", "#9", "2GOOGL250221P00000500"));
}

TEST_F(TradeFeed, FourConditionsAreCancels) {
  EXPECT_THAT(
      column(kind_column, {trade('A'), trade('B'), trade('C'), trade('c'), trade('E'), trade('G')}),
      ElementsAre("cancel", "trade", "cancel", "trade", "cancel", "cancel"));
}

TEST_F(TradeFeed, QuotesAndTradesAdvanceAndTheDirectoryLastsOneDay) {
  send({head('S') + 'O', listing("X", 10, 'C'), padded(head('H'), 16), padded("M", 21)});
  EXPECT_EQ(outlet.progress(), feeds::TradeOutlet::no_progress);
  send({padded(head('q', bell + 5), 36)});
  EXPECT_EQ(outlet.progress(), midnight + bell + 5);
  arrival.time += day;
  EXPECT_THAT(column(symbol_column, {trade('I')}), ElementsAre("#9"));
  EXPECT_EQ(outlet.progress(), midnight + day + bell);
}

TEST_F(TradeFeed, RejectsWhatCannotBeATrade) {
  EXPECT_THAT(send({trade('I').substr(0, 43), trade('I') + ' ', trade('I', 1, -1)}), IsEmpty());
  EXPECT_EQ(outlet.tally().rejected, 3U);
}

TEST_F(TradeFeed, RefusesDepthBeforePrintingItsCancels) {
  EXPECT_THAT(refusal_of("phlx-trade", {bust(), padded(head('r'), 33)}),
              HasSubstr("it is PHLX Depth of Market 2.1"));
}

TEST_F(TradeFeed, ASessionsDirectoryDoesNotNameTheNextOnesTrades) {
  send({listing("X", 10, 'C')});
  decoder->on_session_start();
  EXPECT_THAT(column(symbol_column, {trade('I')}), ElementsAre("#9"));
}

struct Topo : ::testing::Test, StreamRig {
  Topo() : StreamRig(phlx_topo_protocol) {}

  // From the appendix of Nasdaq's specification.
  const std::string opening = from_hex("54 00008598");
  const std::string trade = from_hex("52 28776159 00014D91 00BC614E 49 0000639C 0000000A");
  const std::string bust = from_hex("58 2F091180 00014D91 00BC614E 0000639C 0000000A");
  const std::string quote = padded('q' + big(999'000'000, 4), 18);
};

TEST_F(Topo, ReadsTheSpecificationsExamplesWithEitherDirectory) {
  const auto listing = [](const std::string& root, std::size_t length) {
    return padded('D' + big(0, 4) + big(85'393, 4) + padded(root, 6) + terms(291'000, 'P'), length);
  };
  EXPECT_THAT(send({opening, listing("OIH1", 39), trade, listing("IBM", 40), bust}),
              ElementsAre("1692711000678912345,1692711000000001000,XPHL,OIH1  250221P00029100,"
                          "2.55,10,,trade,12345678,3,I,",
                          "1692711000789123456,1692711000000001000,XPHL,IBM   250221P00029100,"
                          "2.55,10,,cancel,12345678,5,,"));
}

TEST_F(Topo, InfersTheSecondAfterALateStartOrAGapAndPromisesNothing) {
  const auto inferred_at = [](const std::string& time) {
    return ElementsAre(
        ::testing::AllOf(::testing::StartsWith(time), ::testing::EndsWith("time_inferred")));
  };
  EXPECT_THAT(send({trade, quote}), inferred_at("1692710999678912345"));
  EXPECT_EQ(outlet.progress(), feeds::TradeOutlet::no_progress);
  EXPECT_THAT(column(flags_column, {opening, trade, quote}), ElementsAre("no_symbol"));
  EXPECT_EQ(outlet.progress(), midnight + bell + 999'000'000);
  decoder->on_gap();
  arrival.time += 7 * second + 600'000'000;
  EXPECT_THAT(send({trade, quote}), inferred_at("1692711007678912345"));
  EXPECT_EQ(outlet.progress(), midnight + bell + 999'000'000);
  send({opening});
  arrival.time += day;
  EXPECT_THAT(send({trade}), inferred_at("1692797407678912345"));
}

TEST_F(Topo, WithoutAClockOnlyTheLastSecondGivenCanStandIn) {
  input.name = "2023-08-22.pcap";
  arrival.time = 0;
  EXPECT_THAT(send({trade, opening}), IsEmpty());
  EXPECT_THAT(tapeline::texts_of(input.findings.losses()),
              ElementsAre(HasSubstr("before the feed has given")));
  EXPECT_THAT(send({'T' + big(~0U, 4), trade}),
              ElementsAre("1692711000678912345,0,XPHL,#85393,2.55,10,,trade,12345678,4,I,"
                          "no_symbol|time_inferred"));
}

TEST_F(Topo, NeverMisreadsTheTradeFeed) {
  EXPECT_THAT(refusal_of("phlx-topo", {TradeFeed::trade('I')}), HasSubstr(",feed=phlx-trade"));
  EXPECT_THAT(refusal_of("phlx-topo", {opening, padded("R", 40)}),
              HasSubstr("it is PHLX Depth of Market 1.5"));
  send({trade});
  EXPECT_THAT(send({TradeFeed::trade('I'), TradeFeed::bust()}), IsEmpty());
  EXPECT_EQ(outlet.tally().rejected, 2U);
}

TEST(NasdaqDialects, AForcedFeedNamesTheRightOne) {
  EXPECT_THAT(refusal_of("phlx-trade", {'T' + big(1, 4)}), HasSubstr(",feed=phlx-topo"));
  EXPECT_THAT(refusal_of("phlx-trade", {Stock().trade(1)}), HasSubstr(",feed=itch"));
  // After a quote with the shape of an add, another would pass for a cross that has grown.
  EXPECT_THAT(
      refusal_of("itch", {padded(TradeFeed::head('A'), 36), padded(TradeFeed::head('Q'), 56)}),
      HasSubstr(",feed=phlx-trade"));
}

TEST(NasdaqDialects, ShareOnlyTheSystemEvent) {
  std::vector<std::string> shared;
  std::array<int, 3> counts{};
  for (int type = 0; type < 256; ++type) {
    for (std::size_t length = 0; length < 80; ++length) {
      // With the side and symbol of an ITCH add, where there is room for them.
      const std::string message =
          padded(static_cast<char>(type) + big(0, 18) + 'B', 80).substr(0, length);
      const std::array<int, 3> knows{itch_protocol.knows(message) ? 1 : 0,
                                     phlx_trade_protocol.knows(message) ? 1 : 0,
                                     phlx_topo_protocol.knows(message) ? 1 : 0};
      std::ranges::transform(counts, knows, counts.begin(), std::plus());
      if (knows[0] + knows[1] + knows[2] > 1) {
        shared.push_back(message[0] + std::to_string(length));
      }
    }
  }
  EXPECT_THAT(shared, ElementsAre("S12"));
  EXPECT_THAT(counts, ElementsAre(23, 11, 14));
}

TEST(NasdaqDialects, AnyBytesAreSafeAndEveryTradeIsAccountedFor) {
  std::mt19937_64 random(1);
  for (const feeds::Protocol* protocol : {&phlx_trade_protocol, &phlx_topo_protocol}) {
    StreamRig rig(*protocol);
    const bool is_topo = protocol == &phlx_topo_protocol;
    rig.send({is_topo ? 'T' + big(1, 4) : TradeFeed::trade('I')});
    rig.send({'R' + std::string(is_topo ? 21 : 43, '\0')});
    for (std::uint64_t bearing = rig.outlet.tally().all(); bearing < 5000;) {
      rig.arrival.time = static_cast<std::int64_t>(random() >> (random() % 5));
      rig.send({"TDmq"[random() % 4] + garbage(random, 63),
                "RX"[random() % 2] + garbage(random, random() % 50)});
      ASSERT_EQ(rig.outlet.tally().all(), ++bearing);
    }
  }
}

}  // namespace
}  // namespace tapeline::testing
