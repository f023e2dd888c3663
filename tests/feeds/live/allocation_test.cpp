#include <array>
#include <memory>
#include <string>

#include "feeds/io/input/live_input.hpp"
#include "feeds/itch/messages.hpp"
#include "feeds/wire/live/udp_feed.hpp"
#include "feeds/wire/live/udp_socket.hpp"
#include "support/allocations.hpp"

namespace tapeline::testing {
namespace {

TEST(LivePath, AllocatesNothingOnceWarmEvenAcrossGaps) {
  FeedRig rig;
  rig.input.options = {"itch", "XPSX", std::chrono::sys_days(std::chrono::days(19'000))};
  std::vector<std::unique_ptr<feeds::DatagramReceiver>> lines;
  std::vector<feeds::UdpSocket> senders;
  while (lines.size() < 2) {
    lines.push_back(feeds::open_udp_receiver({feeds::resolve_address("", "127.0.0.1:0")}, 1 << 16));
    senders.emplace_back(feeds::UdpEndpoint{lines.back()->address()}).prepare_to_send(0);
  }
  const auto feed = feeds::open_udp_feed(rig.input, rig.schema, {.gap_wait = std::chrono::hours(1)},
                                         std::move(lines));
  CounterRegistry counters;
  feed->open({.name = "feed", .counters = &counters});
  const auto packet = [](std::uint64_t sequence) {
    const std::string message = Stock().trade(sequence);
    return "SESSION001" + big(sequence, 8) + big(1, 2) + big(message.size(), 2) + message;
  };

  std::uint64_t received = 0;
  const auto receive_until = [&](std::uint64_t trades, std::uint64_t packets_a) {
    std::array<Trade, 8> batch;
    const std::string name = "packets_a";
    while (received < trades || counters.value("feed", name) < packets_a) {
      test::watch_allocations(trades > 100);
      feed->receive(feeds::utc_now());
      const std::size_t count = feed->read(batch).size;
      test::watch_allocations(false);
      for (const Trade& trade : std::span(batch).first(count)) {
        EXPECT_EQ(trade.seq, ++received);
      }
    }
  };
  // Line A loses every third packet, and line B has it only after A's next.
  for (std::uint64_t round = 0; round < 500; ++round) {
    senders[0].send(packet((3 * round) + 1));
    senders[0].send(packet((3 * round) + 3));
    receive_until((3 * round) + 1, 2 * (round + 1));
    senders[1].send(packet((3 * round) + 2));
    receive_until((3 * round) + 3, 0);
  }
  EXPECT_EQ(test::take_allocation_count(), 0U);
}

}  // namespace
}  // namespace tapeline::testing
