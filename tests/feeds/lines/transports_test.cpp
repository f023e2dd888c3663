#include <array>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/io/input/protocol.hpp"
#include "feeds/lines/datagrams.hpp"
#include "feeds/venues/iex/venue.hpp"
#include "feeds/venues/pillar/venue.hpp"

namespace tapeline::test {
namespace {

using feeds::iex_transport;
using feeds::mold_udp64;
using feeds::pillar_transport;
using feeds::Transport;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

const Messages messages{pillar_message(220, "one"), pillar_message(220, "and two")};
const std::string mold = mold_packet("DAY", 7, messages);
const std::string pillar = pillar_packet(PillarFlag::original, 7, 5'000'000'001, messages);
const std::string iex = iex_packet(1, 7, 5'000'000'001, messages);
const std::array samples{std::pair(&mold_udp64, mold), std::pair(&pillar_transport, pillar),
                         std::pair(&iex_transport, iex)};

std::string fault_of(const Transport& transport, std::string_view datagram) {
  // Storage of the exact size lets a sanitizer see a read past the end.
  const std::vector<char> exact(datagram.begin(), datagram.end());
  Frame frame;
  return std::string(transport.split({exact.data(), exact.size()}, frame));
}

std::string with_byte(std::string datagram, std::size_t at, int value) {
  datagram.at(at) = static_cast<char>(value);
  return datagram;
}

TEST(Transports, EachSplitsItsOwnDatagramsAndNoOthers) {
  for (const auto& [transport, datagram] : samples) {
    Frame frame;
    ASSERT_EQ(transport->split(datagram, frame), "") << transport->name;
    EXPECT_EQ(frame.sequence, 7U);
    EXPECT_THAT(frame.messages, ElementsAreArray(messages));
    EXPECT_EQ(frame.sent, transport == &mold_udp64 ? std::nullopt : std::optional(5'000'000'001));
    for (const auto& [other, foreign] : samples) {
      EXPECT_EQ(fault_of(*transport, foreign).empty(), other == transport);
    }
  }
}

TEST(Transports, EveryCutAndAnyExtraByteIsAFault) {
  for (const auto& [transport, datagram] : samples) {
    for (std::size_t size = 0; size < datagram.size(); ++size) {
      EXPECT_NE(fault_of(*transport, datagram.substr(0, size)), "") << transport->name << size;
    }
    EXPECT_NE(fault_of(*transport, datagram + 'x'), "") << transport->name;
  }
}

TEST(Transports, NoGarbledByteGivesAMessageOutsideTheDatagram) {
  for (const auto& [transport, datagram] : samples) {
    for (std::size_t change = 0; change < datagram.size() * 256; ++change) {
      const std::string garbled = with_byte(datagram, change / 256, static_cast<int>(change % 256));
      Frame frame;
      if (transport->split(garbled, frame).empty() && !frame.messages.empty()) {
        ASSERT_EQ(frame.messages.back().end(), std::string_view(garbled).end()) << transport->name;
      }
    }
  }
}

TEST(Transports, AFaultSaysWhatIsWrong) {
  EXPECT_THAT(fault_of(mold_udp64, with_byte(mold, 0, 0x80)), HasSubstr("not text"));
  EXPECT_THAT(fault_of(mold_udp64, with_byte(mold, 19, 3)), HasSubstr("fewer messages"));
  EXPECT_THAT(fault_of(mold_udp64, with_byte(mold, 19, 1)), HasSubstr("bytes follow"));
  EXPECT_THAT(fault_of(mold_udp64, with_byte(mold, 20, 1)), HasSubstr("runs past"));
  EXPECT_THAT(fault_of(pillar_transport, with_byte(pillar, 2, 99)), HasSubstr("delivery flag"));
  EXPECT_THAT(fault_of(pillar_transport, with_byte(pillar, 3, 3)), HasSubstr("fewer messages"));
  EXPECT_THAT(fault_of(pillar_transport, with_byte(pillar, 16, 0)), HasSubstr("its own header"));
  EXPECT_THAT(fault_of(pillar_transport, with_byte(pillar, 17, 1)), HasSubstr("runs past"));
  EXPECT_THAT(fault_of(iex_transport, with_byte(iex, 0, 2)), HasSubstr("version"));
  EXPECT_THAT(fault_of(iex_transport, with_byte(iex, 2, 5)), "");  // DEEP+
  EXPECT_THAT(fault_of(iex_transport, with_byte(iex, 3, 0)), HasSubstr("not TOPS, DEEP or DEEP+"));
  EXPECT_THAT(fault_of(iex_transport, with_byte(iex, 31, 0x80)), HasSubstr("negative"));
}

}  // namespace
}  // namespace tapeline::test
