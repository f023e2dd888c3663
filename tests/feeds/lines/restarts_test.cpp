// Coincidences that the simulation reaches only once in thousands of seeds.

#include "feeds/lines/lines_fixture.hpp"

namespace tapeline::test {
namespace {

using ::testing::IsEmpty;
using Restarts = LinesFixture;

/// A Pillar packet of one message, which is `run` and its number. Number 1 is a reset.
std::string pillar(char run, std::uint32_t number, std::int64_t sent_microseconds) {
  return pillar_packet(number == 1 ? PillarFlag::reset : PillarFlag::original, number,
                       sent_microseconds * 1000,
                       {pillar_message(number == 1 ? 1 : 220, run + std::to_string(number))});
}

TEST_F(Restarts, AStragglerThatBearsTheNextNumberIsNotTheNextMessage) {
  send(line_a, {pillar('P', 1, 1), pillar('P', 2, 2), pillar('P', 3, 3)});
  now += one_second;
  send(line_a, {pillar('Q', 1, 5000)});
  now += one_second;
  send(line_a, {pillar('Q', 2, 5001), pillar('P', 3, 3), pillar('Q', 3, 5002)});
  EXPECT_EQ(finish(), "P1 P2 P3 Q1 Q2 Q3");
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Restarts, AVenueWhoseClockIsSetBackToBeforeItsResetGoesOn) {
  send(line_a, {pillar('P', 1, 9'000'000), pillar('P', 2, 9'000'001)});
  now += 6 * one_second;
  send(line_a, {pillar('P', 3, 7), pillar('P', 4, 8), pillar('P', 5, 9)});
  EXPECT_EQ(finish(), "P1 P2 P3 P4 P5");
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Restarts, AResetIsNoRepeatThoughItsPacketIsAsLongAsAllThatCameBefore) {
  send(line_a, {pillar('P', 1, 1), pillar('P', 2, 2)});
  send(line_a, {pillar_packet(PillarFlag::reset, 1, 5'000'000,
                              {pillar_message(1, "Q1"), pillar_message(220, "Q2")}),
                pillar('Q', 3, 5001)});
  EXPECT_EQ(finish(), "P1 P2 Q1 Q2 Q3");
}

TEST_F(Restarts, AResetThatTheOtherLineStampsLaterIsNotASecondOne) {
  send(line_a, {pillar('P', 2, 2)});
  send(line_b, {pillar('P', 1, 31), pillar('P', 2, 32)});
  EXPECT_EQ(finish(), "P1 P2");
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Restarts, ACopyThatTheOtherLineStampsLaterStaysBeforeTheReset) {
  send(line_a, {pillar('P', 1, 1), pillar('P', 2, 2), pillar('P', 3, 3)});
  send(line_b,
       {pillar('P', 2, 32), pillar('Q', 1, 5030), pillar('P', 3, 33), pillar('Q', 2, 5031)});
  EXPECT_EQ(finish(), "P1 P2 P3 Q1 Q2");
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Restarts, AResetLostBetweenTwoFilesIsAGap) {
  send(line_a, {pillar('P', 8, 1), pillar('P', 9, 2)});
  now += one_second;
  send(line_a, {pillar('Q', 2, 5000), pillar('Q', 3, 5001)}, 1);
  EXPECT_EQ(finish(), "P8 P9 gap Q2 Q3");
  EXPECT_EQ(receiver.streams().report(0).missing, 1U);
}

TEST_F(Restarts, ANewSessionFillsNoGapOfAnotherChannel) {
  send(line_a, {mold_packet("NEXT", 1, {"Q1"}), mold_packet("NEXT", 3, {"Q3"})});
  send(line_b, {mold(1), mold(2, "NEXT"), mold(3, "NEXT")});
  EXPECT_EQ(finish(), "Q1 P1 gap Q3 gap P2 P3");
}

}  // namespace
}  // namespace tapeline::test
