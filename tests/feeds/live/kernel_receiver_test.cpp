#include "feeds/wire/live/kernel_receiver.hpp"

#include <array>
#include <cstring>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

// Loopback has no clock of its own, so a card's stamps are laid out here as the kernel would.
std::optional<std::int64_t> time_given(timespec software, timespec hardware) {
  const std::array<timespec, 3> times{software, {}, hardware};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(times))> control{};
  msghdr message{};
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const cmsghdr header{CMSG_LEN(sizeof(times)), SOL_SOCKET, SO_TIMESTAMPING};
  std::memcpy(control.data(), &header, sizeof(header));
  std::memcpy(&control[CMSG_LEN(0)], times.data(), sizeof(times));
  return KernelNotes::of(message).time;
}

TEST(ReceiveTime, IsTheCardsOnlyWhileItsClockAgreesWithTheHosts) {
  EXPECT_EQ(time_given({100, 5000}, {100, 2000}), 100'000'002'000);
  EXPECT_EQ(time_given({100, 5000}, {}), 100'000'005'000);
  EXPECT_EQ(time_given({100, 5000}, {137, 2000}), 100'000'005'000) << "a card on TAI";
  EXPECT_EQ(time_given({}, {100, 2000}), std::nullopt);
}

TEST(KernelReceiver, GivesEachDatagramOnceHoweverBurstsAndReadsInterleave) {
  const auto receiver = open_udp_receiver({resolve_address("test", "127.0.0.1:0")}, 1U << 20U);
  const UdpSocket sender({receiver->address()});
  std::mt19937_64 random(1);
  constexpr std::array bursts{0, 0, 0, 0, 1, 1, 2, 31, 32, 33};
  const std::int64_t give_up_at = utc_now() + 60'000'000'000;
  int sent = 0;
  for (int received = 0; received < 5000 && utc_now() < give_up_at;) {
    for (int left = sent - received < 64 ? bursts.at(random() % bursts.size()) : 0; left > 0;
         --left) {
      sender.send(std::to_string(sent++));
    }
    for (const ReceivedDatagram& datagram : receiver->receive(0).datagrams) {
      ASSERT_EQ(datagram.bytes, std::to_string(received++));
    }
  }
  EXPECT_LT(utc_now(), give_up_at);
}

}  // namespace
}  // namespace tapeline::feeds
