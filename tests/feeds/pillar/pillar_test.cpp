#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "feeds/pillar/channel.hpp"

namespace tapeline::testing::pillar {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr std::int64_t no_progress = feeds::TradeOutlet::no_progress;

/// A line of the tape with the usual times.
std::string row(const std::string& rest) { return "1700000000000000005,9," + rest; }

auto at_second(std::uint32_t second) {
  return AllOf(StartsWith(std::to_string(second)), Not(HasSubstr("time_inferred")));
}
auto inferred() { return AllOf(StartsWith("1700000060"), EndsWith("time_inferred")); }

struct Pillar : ::testing::Test, Channel {};

/// A channel that knows symbol 1 and the time.
struct PillarDay : Pillar {
  PillarDay() { send({mapping(1, "JAH"), reference(7)}); }
};

TEST_F(PillarDay, IntegratedEventsBecomeTheirRecords) {
  EXPECT_THAT(
      send({execution(1, 5, "@F I"), message(105, "unknown"),
            event(110, 1, terms() + u8(1) + "@ T " + "longer"), event(111, 1, terms() + "6"),
            event(112, 1, u32(41)), event(113, 1, u32(42) + u32(250))}),
      ElementsAre(
          row("XNYS,JAH,58.58,100,,trade,42,1,@F I,"), row("XNYS,JAH,58.58,100,,trade,42,3,@ T,"),
          row("XNYS,JAH,58.58,100,,cross,42,4,6,"), row("XNYS,JAH,,,,cancel,41,5,,no_price"),
          row("XNYS,JAH,,250,,correction,42,6,,no_price")));
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()), IsEmpty());
}

TEST_F(PillarDay, AuctionSharesArePrintedOnce) {
  EXPECT_THAT(send({execution(1, 5, "@6  ", 0), event(110, 1, terms() + u8(0) + "@6  "),
                    event(111, 1, terms(1, 0) + "O"), trade(1, "@  Q"), trade(1, "@  M"),
                    trade(1, "@9  "), report(220, 1, terms(1, 0) + "@O  ")}),
              IsEmpty());
  EXPECT_EQ(outlet.tally().filtered, 7U);
  EXPECT_THAT(send({trade(1, "@O  "), trade(1, "@5  "), trade(1, "@6 M")}),
              ElementsAre(EndsWith("cross,42,1,@O,"), EndsWith("cross,42,2,@5,"),
                          EndsWith("cross,42,3,@6 M,")));
}

TEST_F(PillarDay, AnOldExecutionIdIsNotTakenForConditions) {
  EXPECT_THAT(send({execution(1, 5, u32('@')), execution(1, 5, "F@ I")}),
              ElementsAre(EndsWith("42,1,,"), EndsWith("42,2,,")));
  delivery.sent = 1'640'995'200 * one_second;
  EXPECT_THAT(send({execution(1, 5, "@F I")}), ElementsAre(EndsWith("42,1,@F I,")));
  EXPECT_THAT(send({execution(1, 5, "@F X")}), ElementsAre(EndsWith("42,1,@F X,")));
  --*delivery.sent;
  EXPECT_THAT(send({execution(1, 5, "@F I")}), ElementsAre(EndsWith("42,1,,")));
}

TEST_F(Pillar, TradesFeedReportsBecomeTheirRecordsAndPromiseNothing) {
  EXPECT_THAT(send({mapping(1, "JAH"), reference(7), trade(1, " F  ") + std::string(18, 'x'),
                    report(221, 1, u32(41)), report(222, 1, u32(40) + terms(10, 3) + "@ TI")}),
              ElementsAre(row("XNYS,JAH,58.58,100,,trade,42,3,F,"),
                          row("XNYS,JAH,,,,cancel,41,4,,no_price"),
                          row("XNYS,JAH,,,,cancel,40,5,,no_price"),
                          row("XNYS,JAH,0.001,3,,trade,42,5,@ TI,")));
  EXPECT_EQ(outlet.progress(), no_progress);
}

TEST_F(PillarDay, TrfReportsMayHaveFractionsOfAShareAndHaveTheTimeOfTheExecution) {
  const std::string executed = "1699999997000000000,9,FINY,JAH,58.58,1.5,,trade,42,";
  const std::string fraction = u32(42) + u32(585'800) + u64(1'500'000) + "   I" + u64(today - 3);
  EXPECT_THAT(
      send({report(210, 1, fraction), report(212, 1, u32(40) + fraction),
            report(215, 1, terms() + "    "), report(216, 1, u32(41)),
            report(217, 1, u32(40) + terms() + "    "), trade(1)}),
      ElementsAre(executed + "1,I,", row("FINY,JAH,,,,cancel,40,2,,no_price"), executed + "2,I,",
                  row("FINY,JAH,58.58,100,,trade,42,3,,"), row("FINY,JAH,,,,cancel,41,4,,no_price"),
                  row("FINY,JAH,,,,cancel,40,5,,no_price"), row("FINY,JAH,58.58,100,,trade,42,5,,"),
                  HasSubstr("XNYS")));
}

TEST_F(PillarDay, ATrfReportWithNoExecutionTimeHasItsOwn) {
  const std::string sale = u32(42) + u32(585'800) + u64(1'000'000) + "    ";
  EXPECT_THAT(send({report(210, 1, sale + u64(0)), report(210, 1, sale + u32(today) + u32(~0U))}),
              ElementsAre(row("FINY,JAH,58.58,1,,trade,42,1,,")));
  EXPECT_EQ(outlet.tally().rejected, 1U);
}

TEST_F(PillarDay, BqtNamesTheMarketOfEachReport) {
  EXPECT_THAT(
      send({trade(1, "@   " + u16(3)), trade(1, "@   " + u16(255)),
            report(221, 1, u32(41) + u16(9)), report(222, 1, u32(40) + terms() + "@   " + u16(11)),
            trade(1, "@   " + u16(3) + std::string(16, '\0'))}),
      ElementsAre(HasSubstr("ARCX,JAH,58.58"), HasSubstr("FINY,JAH,58.58"),
                  HasSubstr("XASE,JAH,,,,cancel"), HasSubstr("XCHI,JAH,,,,cancel"),
                  HasSubstr("XCHI,JAH,58.58"), HasSubstr("XNYS,JAH,58.58")));
}

TEST_F(PillarDay, AfterAGapOnlyThisSessionsMappingsPriceATrade) {
  const auto unpriced = EndsWith("no_price|no_symbol");
  decoder->on_gap();
  EXPECT_THAT(send({trade(1)}), ElementsAre(HasSubstr("JAH,58.58")));
  send({reset(4), mapping(2, "GE")});
  decoder->on_gap();
  EXPECT_THAT(send({trade(1), trade(2)}), ElementsAre(unpriced, HasSubstr("GE,58.58")));
  decoder->on_session_start();
  decoder->on_gap();
  EXPECT_THAT(send({trade(2), mapping(1, "JAH"), trade(1)}),
              ElementsAre(unpriced, HasSubstr("JAH,58.58")));
  decoder->on_session_end();
  EXPECT_THAT(send({trade(1)}), ElementsAre(unpriced));
}

TEST_F(PillarDay, ReportsOfEarlierDaysKeepTheOriginalTime) {
  const std::string fraction = u32(42) + u32(585'800) + u64(1'500'000);
  const std::string then = u32(1'699'900'000) + u32(8);
  EXPECT_THAT(send({report(213, 1, fraction + "  Z " + then), report(214, 1, fraction + then),
                    report(218, 1, terms() + "  Z " + then), report(219, 1, terms() + then)}),
              ElementsAre("1699900000000000008,9,FINY,JAH,58.58,1.5,,trade,42,1,Z,",
                          "1699900000000000008,9,FINY,JAH,58.58,1.5,,cancel,42,2,,",
                          "1699900000000000008,9,FINY,JAH,58.58,100,,trade,42,3,Z,",
                          "1699900000000000008,9,FINY,JAH,58.58,100,,cancel,42,4,,"));
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()),
              ElementsAre(StartsWith("4 of the TRF's reports")));
}

TEST_F(PillarDay, WhatThePacketDoesNotSayIsLeftEmpty) {
  delivery.sequence = 0;
  delivery.arrival.timed = false;
  EXPECT_THAT(send({reference(7), trade(1)}),
              ElementsAre("1700000000000000005,,XNYS,JAH,58.58,100,,trade,42,,@,"));
}

TEST_F(Pillar, AMappingAppliesFromThenOnAndSurvivesAReset) {
  constexpr std::uint32_t index = 4'294'967'295;
  EXPECT_THAT(
      send({trade(index), mapping(index, "BAC PRD"), trade(index), mapping(index, "BAC PRD", 7, 6),
            trade(index), mapping(index, "BRK B", 7, 0, 3), reset(11), trade(index)}),
      ElementsAre(row(",#4294967295,,100,,trade,42,1,@,no_price|no_symbol"),
                  HasSubstr("XNYS,BAC-D,58.58,"), HasSubstr("XNYS,BAC-D,0.5858,"),
                  HasSubstr("ARCX,BRK.B,585800,")));
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()),
              ElementsAre(AllOf(StartsWith("1 trade has no symbol"), HasSubstr(",symbol_map=FILE")),
                          HasSubstr(",venue=XNYS")));
}

TEST_F(Pillar, TheVenueIsTheMarketsOrElseTheProducts) {
  for (const auto& [market, product, venue] : {std::tuple{1U, 11U, ",XNYS,"},
                                               {3U, 153U, ",ARCX,"},
                                               {9U, 59U, ",XASE,"},
                                               {10U, 103U, ",XCIS,"},
                                               {11U, 209U, ",XCHI,"},
                                               {0U, 200U, ",,"}}) {
    EXPECT_THAT(
        send({reset(product), trade(2), mapping(1, "A", 7, 4, market), trade(1)}),
        ElementsAre(HasSubstr(std::string(venue) + "#2"), HasSubstr(std::string(venue) + "A")));
  }
  EXPECT_THAT(send({reset(4), mapping(1, "A", 7, 4, 255), trade(1)}),
              ElementsAre(HasSubstr("FINY,A")));
}

TEST_F(Pillar, EachPartitionHasItsOwnSecond) {
  send({mapping(1, "A", 7), mapping(7, "B", 8), reference(7, today + 1)});
  EXPECT_THAT(send({execution(1), execution(7)}), ElementsAre(at_second(today + 1), inferred()));
  EXPECT_THAT(send({reference(8, today + 2), execution(1), execution(7), execution(8)}),
              ElementsAre(at_second(today + 1), at_second(today + 2), inferred()));
  EXPECT_EQ(outlet.progress(), no_progress);
}

TEST_F(Pillar, InOldCapturesEachSymbolHasItsOwnSecond) {
  send({mapping(3, "A", 7), mapping(7, "B", 7), mapping(5000, "C", 7)});
  EXPECT_THAT(send({reference(3, today + 1), execution(3)}), ElementsAre(at_second(today + 1)));
  EXPECT_THAT(
      send({reference(5000, today + 2), reference(7, today + 3), execution(3), execution(5000),
            execution(7), execution(5001)}),
      ElementsAre(at_second(today + 1), at_second(today + 2), at_second(today + 3), inferred()));
  decoder->on_gap();
  EXPECT_THAT(send({execution(5000)}), ElementsAre(inferred()));
  EXPECT_EQ(outlet.progress(), no_progress);
}

TEST_F(Pillar, TheSecondIsUnknownAfterALateStartAGapOrAReset) {
  const auto expect_unknown_until_told = [&] {
    EXPECT_THAT(send({execution(1), reference(7), execution(1)}),
                ElementsAre(inferred(), at_second(today)));
  };
  expect_unknown_until_told();
  decoder->on_gap();
  expect_unknown_until_told();
  send({reset(11)});
  expect_unknown_until_told();
  send({reference(7).substr(0, 15)});
  expect_unknown_until_told();
}

TEST_F(Pillar, AnUnknownSecondIsTheOneNearestTheSendTime) {
  EXPECT_THAT(send({execution(1, 999'999'999), execution(1, 499'999'999)}),
              ElementsAre(StartsWith("1700000059999999999,"), StartsWith("1700000060499999999,")));
  *delivery.sent += 999'000'000;
  EXPECT_THAT(send({execution(1, 1)}), ElementsAre(StartsWith("1700000061000000001,")));
  delivery.sent = std::numeric_limits<std::int64_t>::min();
  EXPECT_THAT(send({execution(1, 999'999'999)}), ElementsAre(StartsWith("999999999,")));
}

TEST_F(PillarDay, OnlyKnownTimesOfASinglePartitionAdvanceTheStream) {
  const auto progress_after = [&](const std::vector<std::string>& messages) {
    send(messages);
    return outlet.progress() - today * one_second;
  };
  EXPECT_EQ(progress_after({add_order(1, 10)}), 10);
  EXPECT_EQ(progress_after({event(101, 1, std::string(19, '\0'), 11)}), 11);
  EXPECT_EQ(progress_after({event(102, 2, std::string(9, '\0'), 12)}), 12);
  EXPECT_EQ(progress_after({event(104, 1, std::string(26, '\0'), 13)}), 13);
  EXPECT_EQ(progress_after({execution(1, 20)}), 20);
  EXPECT_EQ(progress_after({add_order(1, 1'000'000'000), event(112, 1, u32(1), 30)}), 20);
  delivery.restates = true;
  EXPECT_EQ(progress_after({add_order(1, 30), execution(1, 30)}), 20);
  delivery.restates = false;
  decoder->on_gap();
  EXPECT_EQ(progress_after({add_order(1, 30), execution(1, 30)}), 20);
  EXPECT_EQ(progress_after({reference(7), add_order(1, 40)}), 40);
  EXPECT_EQ(progress_after({mapping(2, "B", 8), add_order(1, 50), execution(1, 50)}), 40);
}

TEST_F(PillarDay, ImpossibleMessagesAreRejectedWhole) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {execution(1).substr(0, 41), "byte 64: a Pillar message of type 103 has 41 of its 42 bytes."},
      {event(103, 1, std::string(18, '\1')), "version 1"},
      {execution(1, 1'000'000'000), "103 has nanoseconds past"},
      {execution(1, 5, "    ", '1'), "printable flag"},
      {report(221, 1, u32(1), 1'000'000'000), "221 has nanoseconds past"},
      {report(222, 1, u32(40) + terms(0x8000'0000) + "@   "), "negative price"},
      {report(210, 1, u32(1) + u32(1) + u64(1ULL << 63U) + "    " + u64(0)), "too large"},
      {report(219, 1, terms() + u64(0)), "no time"},
      {mapping(2, ""), "no symbol"},
      {mapping(1, "JAH", 7, 10), "price scale"}};
  for (const auto& [bytes, cause] : cases) {
    EXPECT_THAT(send({bytes}), IsEmpty()) << cause;
    EXPECT_THAT(tapeline::texts_of(input.findings.losses()).back(), HasSubstr(cause));
  }
  EXPECT_EQ(outlet.tally().rejected, cases.size());
  EXPECT_THAT(send({trade(1)}), ElementsAre(EndsWith("no_price|no_symbol")));

  send({event(100, 1, std::string(15, '\1'))});
  EXPECT_EQ(outlet.progress(), no_progress);
  decoder->on_input_end();
  EXPECT_THAT(tapeline::texts_of(input.findings.notes()).back(), HasSubstr("version 1"));
}

TEST_F(PillarDay, EveryTradeAmongGarbageIsAccountedFor) {
  const std::vector<unsigned> types{1,   2,   3,   100, 104, 103, 110, 111, 112, 113, 210,
                                    212, 213, 214, 215, 216, 217, 218, 219, 220, 221, 222};
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::size_t choice = random() % types.size();
    std::string body(random() % 60, '\0');
    for (char& byte : body) {
      byte = static_cast<char>(random() % 4 == 0 ? random() : random() % 2);
    }
    delivery.sent = static_cast<std::int64_t>(random());
    const std::uint64_t before = outlet.tally().all();
    send({message(types[choice], body), body.substr(0, 3)});
    ASSERT_TRUE(choice < 5 || outlet.tally().all() > before) << "round " << round;
  }
  EXPECT_GT(outlet.tally().taken, 500U);
}

}  // namespace
}  // namespace tapeline::testing::pillar
