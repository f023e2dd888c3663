#include "feeds/lines/lines_fixture.hpp"

namespace tapeline::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using BadPackets = LinesFixture;

std::string cut(const std::string& datagram) { return datagram.substr(0, datagram.size() - 1); }

TEST_F(BadPackets, OneNumberFarAheadCostsOnlyItsPacket) {
  send(line_a, {mold(1), mold(2), mold_packet("DAY", 1ULL << 40U, {"P3"}), mold(4), mold(5)});
  EXPECT_EQ(finish(), "P1 P2 gap P4 P5");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("message 3 is missing")));
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("far ahead")));
}

TEST_F(BadPackets, OneNumberFarAheadAtTheStartCostsOnlyItsPacket) {
  send(line_a, {mold_packet("DAY", 1ULL << 40U, {"P1"}), mold(2), mold(3)});
  EXPECT_EQ(finish(), "P2 P3");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("trades may be lost")));
}

TEST_F(BadPackets, OneNumberThatStepsBackCostsOnlyItsPacket) {
  send(line_a, {mold(1), mold(2), mold(3), mold_packet("DAY", 2, {"P4"}), mold(5), mold(6)});
  EXPECT_EQ(finish(), "P1 P2 P3 gap P5 P6");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("message 4 is missing")));
}

TEST_F(BadPackets, OneWrongSessionCostsOnlyItsPacket) {
  send(line_a, {mold(1), mold(2), mold(3, "DAZ"), mold(4), mold(5)});
  EXPECT_EQ(finish(), "P1 P2 gap P4 P5");
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("its session is not")));
  EXPECT_EQ(receiver.streams().report(0).restarts, 0U);
}

TEST_F(BadPackets, OneWrongSessionAtTheOpenCostsNothingThatTheOtherLineHas) {
  send(line_a, {mold_packet("DAY", 1, {}), mold_packet("DAZ", 1, {}), mold(1, "DAX")});
  send(line_b, {mold(1)});
  for (std::uint64_t number = 2; number <= 4; ++number) {
    now += one_second / 10;
    send(line_a, {mold(number)});
    send(line_b, {mold(number)});
  }
  EXPECT_EQ(finish(), "P1 P2 P3 P4");
  EXPECT_EQ(receiver.streams().report(0).restarts, 0U);
}

TEST_F(BadPackets, OneAlteredMessageAtTheOpenDoesNotPartTheLines) {
  send(line_a, {mold(1)});
  send(line_b, {mold_packet("DAY", 1, {"P!"})});
  for (std::uint64_t number = 2; number <= 4; ++number) {
    now += 2 * one_second;
    send(line_a, {mold(number)});
    send(line_b, {mold(number)});
  }
  EXPECT_EQ(finish(), "P1 P2 P3 P4");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("other messages under their numbers")));
}

TEST_F(BadPackets, AHeartbeatWithAWrongNumberHidesNothing) {
  send(line_a, {mold_packet("DAY", 1ULL << 40U, {}), mold(1), mold_packet("DAY", 3, {})});
  now += one_second;
  send(line_a, {mold(2), mold(3)});
  EXPECT_EQ(finish(), "P1 P2 P3");
  EXPECT_THAT(receiver.losses(), IsEmpty());
}

TEST_F(BadPackets, AShortFalseLeapIsShownUpByTheOtherLine) {
  send(line_a, {mold(1), mold_packet("DAY", 66, {"P2"})});
  send(line_b, {mold(1), mold(2)});
  now += one_second;
  send(line_a, {mold(3)});
  EXPECT_EQ(finish(), "P1 P2 P3");
  EXPECT_THAT(receiver.losses(), IsEmpty());
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("under other numbers")));
}

TEST_F(BadPackets, AFirstNumberOfZeroDoesNotPartTheLines) {
  send(line_a, {mold(1)});
  send(line_b, {mold_packet("DAY", 0, {"P1"}), mold(2)});
  send(line_a, {mold(2)});
  EXPECT_EQ(finish(), "P1 P2");
}

TEST_F(BadPackets, AGapThatAHeartbeatBeganToShowIsOneGap) {
  send(line_a, {mold(1), mold_packet("DAY", 3, {})});
  now += one_second;
  send(line_a, {mold(5)});
  EXPECT_EQ(finish(), "P1 gap P5");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("messages 2 to 4 are missing")));
}

TEST_F(BadPackets, OneInDoubtJustBeforeANewSessionIsALoss) {
  send(line_a, {mold(1), mold(2), mold(3, "DAZ")});
  now += one_second;
  send(line_a, {mold_packet("NEXT", 1, {"Q1"})});
  EXPECT_EQ(finish(), "P1 P2 Q1");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("byte 2: 233.0.0.1:9000: no sequence")));
}

TEST_F(BadPackets, ALeapThatTheNextPacketBearsOutIsAGap) {
  send(line_a, {mold(1), mold_packet("DAY", 9000, {"P2"}), mold_packet("DAY", 9001, {"P3"})});
  EXPECT_EQ(finish(), "P1 gap P2 P3");
  EXPECT_THAT(receiver.streams().report(0).gaps, ElementsAre(feeds::Gap{2, 8999}));
}

TEST_F(BadPackets, AMalformedFirstPacketIsALoss) {
  send(line_a, {cut(mold(1)), mold(2), mold(3)});
  EXPECT_EQ(finish(), "P2 P3");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("byte 0: 233.0.0.1:9000: no sequence")));
}

TEST_F(BadPackets, AMalformedLastPacketIsALoss) {
  send(line_a, {mold(1), mold(2), cut(mold(3))});
  EXPECT_EQ(finish(), "P1 P2");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("byte 2: 233.0.0.1:9000: no sequence")));
}

TEST_F(BadPackets, AMalformedPacketThatTheOtherLineCoversIsOnlyANote) {
  send(line_a, {mold(1), cut(mold(2)), mold(3)});
  send(line_b, {mold(1), mold(2), mold(3)});
  EXPECT_EQ(finish(), "P1 P2 P3");
  EXPECT_THAT(receiver.losses(), IsEmpty());
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("byte 1: a malformed packet")));
  EXPECT_EQ(receiver.streams().report(0).lines.at(0).malformed, 1U);
}

TEST_F(BadPackets, AMalformedPacketOnAnUnnumberedLineIsALossAndAGap) {
  send(line_a, {mold_packet("DAY", 0, {"P1"}), cut(mold(0)), mold_packet("DAY", 0, {"P3"})});
  EXPECT_EQ(finish(), "P1 gap P3");
  EXPECT_THAT(receiver.losses(), ElementsAre(HasSubstr("trades may be lost")));
}

TEST_F(BadPackets, ForeignTrafficIsCountedAndIsNoLoss) {
  send(line_a, {mold(1)});
  send(line_b, {"", "M-SEARCH * HTTP/1.1\r\nHOST: somewhere\r\n", std::string(48, '\xe3')});
  EXPECT_EQ(finish(), "P1");
  EXPECT_EQ(receiver.streams().skipped(receiver.input(0)), 3U);
  EXPECT_THAT(receiver.losses(), IsEmpty());
  EXPECT_THAT(receiver.notes(), ElementsAre(HasSubstr("3 of them to 233.0.0.2:9000")));
}

TEST_F(BadPackets, AnAddressWhoseFeedIsNeverReadableIsALoss) {
  send(line_a, {cut(iex_packet(1, 1, 0, {"T1"})), cut(iex_packet(1, 2, 0, {"T2"}))});
  EXPECT_EQ(finish(), "");
  EXPECT_THAT(receiver.losses(), Contains(HasSubstr("none of the 2 packets")));
}

}  // namespace
}  // namespace tapeline::test
