#include "feeds/wire/streams/capture_feed.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "feeds/capture/capture_builder.hpp"
#include "feeds/feed_rig.hpp"
#include "feeds/lines/lines_fixture.hpp"

namespace tapeline::testing {
namespace {

TEST(CaptureFeed, ItsClockDoesNotGoBackForAStreamThatIsFoundLate) {
  const auto frame = [](std::uint16_t port, std::uint64_t number, const std::string& message) {
    return udp_frame(test::mold_packet(std::to_string(port), number, {message}), {.port = port});
  };
  // A system event does not tell one channel from another, so the second waits until its trade.
  const std::string event = "S" + std::string(10, '\0') + "O";
  std::vector<TestPacket> packets{{test::one_second, frame(2, 1, event)}};
  for (std::uint64_t second = 2; second < 60; ++second) {
    const auto time = static_cast<std::int64_t>(second) * test::one_second;
    packets.push_back({time, frame(1, second - 1, "P" + std::to_string(second))});
  }
  packets.push_back({60 * test::one_second, frame(2, 2, "P")});

  FeedRig rig;
  feeds::BlockPool pool;
  feeds::ByteWindow bytes(std::make_unique<MemoryStream>(PcapWriter{}.file(packets)), pool);
  const std::array captures{feeds::Capture{&rig.input, &bytes}};
  feeds::CaptureFeed feed(captures, rig.schema, {});
  std::vector<std::int64_t> times;
  std::vector<std::size_t> streams;
  const feeds::CaptureFeed::Observer observe = [&](const feeds::CaptureFeed::Decoded& decoded) {
    times.push_back(decoded.now);
    streams.push_back(decoded.stream);
  };
  while (feed.step(observe) != feeds::Flow::end) {
  }
  ASSERT_EQ(times.size(), packets.size());
  EXPECT_EQ(streams.front(), 0U);
  EXPECT_EQ(streams[streams.size() - 2], 1U);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

}  // namespace
}  // namespace tapeline::testing
