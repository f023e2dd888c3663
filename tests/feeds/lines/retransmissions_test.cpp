#include "feeds/lines/lines_fixture.hpp"

namespace tapeline::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Retransmissions = LinesFixture;
using enum PillarFlag;

constexpr feeds::Address requester = feeds::Address::ipv4(0xc0000201, 4000);

std::string pillar(PillarFlag flag, std::uint32_t number, const std::string& letter = "P") {
  return pillar_packet(flag, number, flag == original ? number : one_second,
                       {pillar_message(220, letter + std::to_string(number))});
}

TEST_F(Retransmissions, PillarsFillAGapFromTheirOwnAddress) {
  send(line_a, {pillar(original, 1), pillar(original, 3)});
  send(line_c, {pillar(retransmission, 2), pillar(retransmission, 2)});
  EXPECT_EQ(finish(), "P1 P2 P3");
  ASSERT_EQ(receiver.streams().size(), 1U);
  EXPECT_EQ(receiver.streams().report(0).duplicates, 1U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Retransmissions, OneThatTwoChannelsLackIsGivenToNeither) {
  send(line_a, {pillar(original, 1), pillar(original, 3)});
  send(line_b, {pillar(original, 1, "Q"), pillar(original, 3, "Q")});
  send(line_c, {pillar(retransmission, 2)});
  EXPECT_EQ(finish(), "P1 Q1 gap P3 gap Q3");
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("fit no stream")));
}

TEST_F(Retransmissions, WithoutTheirChannelTheyAreALoss) {
  send(line_c, {pillar(retransmission, 2)});
  EXPECT_EQ(finish(), "");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("Add the channel's capture")));
}

TEST_F(Retransmissions, ARefreshIsNoPartOfTheSequence) {
  send(line_a, {pillar(original, 1), pillar(refresh, 9, "R")});
  send(line_c, {pillar(refresh, 2, "R")});
  send(line_a, {pillar(original, 2)});
  EXPECT_EQ(finish(), "P1 P2");
  EXPECT_EQ(receiver.streams().size(), 1U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Retransmissions, AMoldReplyFillsAGap) {
  send(line_a, {mold(1)});
  now += 60 * one_second;
  send(line_a, {mold(2), mold(4)});
  send(requester, {mold(3)});
  EXPECT_EQ(finish(), "P1 P2 P3 P4");
  EXPECT_EQ(receiver.streams().size(), 1U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(Retransmissions, MoldRepliesForTwoStreamsMayShareAPort) {
  send(line_a, {mold(1), mold(3)});
  send(line_b, {mold(5, "OTHER"), mold(7, "OTHER")});
  send(requester, {mold(2), mold(6, "OTHER")});
  now += 60 * one_second;
  send(line_a, {mold(4)});
  EXPECT_EQ(finish(), "P1 P2 P3 P5 P6 P7 P4");
  EXPECT_EQ(receiver.streams().size(), 2U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

}  // namespace
}  // namespace tapeline::test
