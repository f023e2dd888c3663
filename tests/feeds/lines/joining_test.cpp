#include "feeds/lines/lines_fixture.hpp"
#include "feeds/wire/lines/kinship.hpp"
#include "feeds/wire/lines/line_table.hpp"

namespace tapeline::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Joining = LinesFixture;

std::string unnumbered(const std::string& message) { return mold_packet("DAY", 0, {message}); }

std::string pillar(std::uint64_t number, std::int64_t sent, std::uint16_t type, const char* body) {
  return pillar_packet(PillarFlag::original, number, sent, {pillar_message(type, body)});
}

TEST(Party, SortsAnyNumberOfRunsAndKeepsTheDistinctiveOfTwoCopies) {
  for (std::uint64_t count = 0; count < 40; ++count) {
    feeds::Party party;
    for (const bool distinctive : {false, true}) {
      for (std::uint64_t step = 0; step < count; ++step) {
        party.sightings.push_back({1, step * 41 % count, 7, distinctive});
      }
    }
    party.sort_sightings();
    ASSERT_EQ(party.sightings.size(), count);
    for (std::uint64_t number = 0; number < count; ++number) {
      EXPECT_EQ(party.sightings[number].sequence, number);
      EXPECT_TRUE(party.sightings[number].distinctive);
    }
  }
}

TEST_F(Joining, TheFilesOfAnUnnumberedLineAreOneStreamAndEqualMessagesStay) {
  send(line_a, {unnumbered("P1"), unnumbered("P1")});
  send(line_a, {unnumbered("P2")}, 1);
  EXPECT_EQ(finish(), "P1 P1 P2");
  ASSERT_EQ(receiver.streams().size(), 1U);
  EXPECT_FALSE(receiver.streams().report(0).sequenced);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Joining, RotatedFilesDoNotEachCountAsLinesOfTheirOwn) {
  constexpr std::size_t files = feeds::LineTable::most_lines / 2 + 1;
  for (std::size_t file = 0; file < files; ++file) {
    for (const feeds::Address& line : {line_a, line_b}) {
      receiver.receive(now += 1'000'000, line, mold(file + 1), file);
    }
    receiver.streams().end_capture(receiver.input(file));
  }
  receiver.streams().finish();
  EXPECT_EQ(receiver.streams().size(), 1U);
  EXPECT_EQ(receiver.delivered().size(), files);
  EXPECT_EQ(receiver.losses().size(), 0U);
}

TEST_F(Joining, AGapBetweenRotatedFilesIsToldOfInTheLaterOne) {
  send(line_a, {mold(11), mold(12)}, 0);
  receiver.streams().end_capture(receiver.input(0));
  send(line_a, {mold(14), mold(15)}, 1);
  EXPECT_EQ(finish(), "11 12 gap 14 15");
  EXPECT_EQ(receiver.input(0).findings.losses().size(), 0U);
  EXPECT_EQ(receiver.input(1).findings.losses().size(), 1U);
}

TEST_F(Joining, OnlyOneOfTwoUnnumberedLinesIsReadAndThatIsSaid) {
  send(line_a, {unnumbered("P1"), unnumbered("P2")});
  send(line_b, {unnumbered("P1"), unnumbered("P2")});
  EXPECT_EQ(finish(), "P1 P2");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("neither has sequence numbers")));
}

TEST_F(Joining, TheNextDaysFileIsAStreamOfItsOwnWhateverItsNumbers) {
  send(line_a, {pillar(900, now, 220, "P1")});
  now += one_second * 24 * 3600;
  send(line_a, {pillar(901, now, 220, "P2")}, 1);
  EXPECT_EQ(finish(), "P1 P2");
  EXPECT_EQ(receiver.streams().size(), 2U);
}

TEST_F(Joining, ANewDayIsNotComparedWithTheDaysBeforeTheLast) {
  std::size_t file = 0;
  for (const char* const session : {"ONE", "TWO", "ONE"}) {
    send(line_a, {mold(1, session), mold(2, session)}, file++);
    now += one_second * 24 * 3600;
  }
  EXPECT_EQ(finish(), "P1 P2 P1 P2 P1 P2");
  EXPECT_EQ(receiver.streams().size(), 3U);
  EXPECT_THAT(receiver.notes(), Contains(HasSubstr("carries the same messages")));
}

TEST_F(Joining, ASessionThatGoesOnAfterTheNextDaysHasBegunStillShowsItsGap) {
  send(line_a, {mold(1, "ONE")}, 0);
  now += one_second * 24 * 3600;
  send(line_a, {mold(1, "TWO")}, 1);
  now += one_second * 3600;
  send(line_a, {mold(3, "ONE"), mold(4, "ONE")}, 2);
  EXPECT_EQ(finish(), "P1 P1 gap P3 P4");
  EXPECT_EQ(receiver.streams().size(), 2U);
}

TEST_F(Joining, ANamedLineThatIsNeverHeardIsNoted) {
  receiver.input(0).options.stream = line_a;
  receiver.input(0).options.line_b = line_b;
  send(line_a, {mold(1)});
  EXPECT_EQ(finish(), "P1");
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("no feed was sent to 233.0.0.2:9000")));
}

TEST_F(Joining, LinesThatShareADirectoryWaitForTheirFirstTrades) {
  for (const feeds::Address& line : {line_a, line_b, line_c}) {
    send(line, {pillar(1, 1, 3, "D1")});
  }
  now += 3600 * one_second;
  send(line_a, {pillar(2, 2, 220, "P2")});
  send(line_b, {pillar(2, 2, 220, "P2")});
  send(line_c, {pillar(2, 2, 220, "Q2")});
  EXPECT_EQ(finish(), "D1 D1 P2 Q2");
  ASSERT_EQ(receiver.streams().size(), 2U);
  EXPECT_EQ(receiver.streams().report(0).duplicates, 2U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Joining, AFileOfOnlyADirectoryIsReadBeforeTheNext) {
  send(line_a, {pillar(1, 1, 3, "D1")});
  now += 3600 * one_second;
  send(line_a, {pillar(2, 2, 220, "P2")}, 1);
  EXPECT_EQ(finish(), "D1 P2");
  EXPECT_EQ(receiver.streams().size(), 1U);
}

TEST_F(Joining, StreamAndLineBChooseAddressesAndJoinThemWithoutEvidence) {
  receiver.input(0).options.stream = line_a;
  receiver.input(0).options.line_b = line_b;
  send(line_a, {mold(1)});
  send(line_c, {mold(2)});
  send(line_b, {mold(3)});
  EXPECT_EQ(finish(), "P1 gap P3");
  EXPECT_EQ(receiver.streams().size(), 1U);
  EXPECT_EQ(receiver.streams().skipped(receiver.input(0)), 1U);
}

TEST_F(Joining, InputsOfDifferentVenuesStayApart) {
  receiver.input(0).options.venue = "XNAS";
  receiver.input(1).options.venue = "XBOS";
  send(line_a, {mold(1), mold(2)});
  send(line_a, {mold(1), mold(2)}, 1);
  EXPECT_EQ(finish(), "P1 P2 P1 P2");
  EXPECT_EQ(receiver.streams().size(), 2U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Joining, ALineAnHourBehindIsKnownByWhatWasDelivered) {
  send(line_a, {mold(1), mold(2)});
  now += 3600 * one_second;
  send(line_b, {mold(1), mold(2), mold(3)}, 1);
  EXPECT_EQ(finish(), "P1 P2 P3");
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Joining, LinesTooFarApartToBeJoinedNeverRepeatInSilence) {
  send(line_a, {mold(1)});
  send(line_b, {mold(5), mold(6)}, 1);
  for (int seconds = 0; seconds < 60; ++seconds) {
    now += one_second;
    send(line_a, {mold_packet("DAY", 2, {})});
  }
  send(line_a, {mold(2), mold(3), mold(4), mold(5), mold(6)});
  EXPECT_EQ(finish(), "P1 P5 P6 P2 P3 P4 P5 P6");
  EXPECT_THAT(receiver.notes(), Contains(HasSubstr("paired as duplicates")));
}

}  // namespace
}  // namespace tapeline::test
