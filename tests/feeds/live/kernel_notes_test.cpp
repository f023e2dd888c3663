// Loopback has no clock of its own, so a card's stamps are laid out here as the kernel would.

#include <array>
#include <cstring>

#include <gtest/gtest.h>

#include "live/kernel_receiver.hpp"

namespace tapeline::feeds {
namespace {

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

}  // namespace
}  // namespace tapeline::feeds
