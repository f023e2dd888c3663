#include "feeds/wire/capture/packet_ring.hpp"

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

#include <gtest/gtest.h>

namespace tapeline::feeds {
namespace {

std::string payload_of(std::int64_t number) {
  std::string payload(static_cast<std::size_t>(number * 7919 % 9001), static_cast<char>(number));
  return payload;
}

TEST(PacketRing, EachPacketArrivesWholeAndInOrderOrIsCounted) {
  constexpr std::int64_t count = 20'000;
  PacketRing ring(std::size_t{64} << 10U);
  std::atomic<bool> is_done{false};
  const std::jthread feed([&] {
    for (std::int64_t number = 1; number <= count; ++number) {
      const std::uint64_t dropped = ring.dropped();
      ring.push({.time = number, .bytes = payload_of(number)});
      if (ring.dropped() > dropped) {
        std::this_thread::yield();
      }
    }
    is_done = true;
  });
  std::int64_t last = 0;
  std::uint64_t taken = 0;
  for (bool is_last_round = false; !is_last_round; std::this_thread::yield()) {
    is_last_round = is_done;
    ring.look();
    for (; const auto packet = ring.front(); ++taken) {
      ASSERT_GT(packet->time, last);
      ASSERT_EQ(packet->bytes, payload_of(packet->time));
      last = packet->time;
      ring.pop(*packet);
    }
  }
  EXPECT_GT(taken, 0U);
  EXPECT_EQ(taken + ring.dropped(), std::uint64_t{count});
}

}  // namespace
}  // namespace tapeline::feeds
