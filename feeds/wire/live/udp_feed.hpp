#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/live_input.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/live/packet_log.hpp"
#include "feeds/wire/live/xdp_receivers.hpp"

namespace tapeline::feeds {

struct RecoveryLink;

/// What a venue's recovery services need besides recover=.
struct ServiceOptions {
  bool recovers_over_tcp = false;
  std::optional<Address> snapshot{};
  std::optional<std::string> login_file{};
  /// For a server that answers on groups: where, and what it calls the channel.
  std::optional<UdpEndpoint> retransmit{};
  std::optional<UdpEndpoint> refresh{};
  std::optional<std::uint8_t> product{};
  std::optional<std::uint8_t> channel{};
  /// A TCP server that owes an answer and is silent for so long has hung.
  std::chrono::nanoseconds server_timeout = std::chrono::seconds(10);
  /// After a late join, messages wait so long for the first snapshot.
  std::chrono::nanoseconds snapshot_wait = std::chrono::seconds(2);
  /// Is told what goes wrong with a server, from any thread but the feed's.
  std::function<void(const Diagnostic&)> say{};
};

struct UdpFeedOptions {
  std::vector<UdpEndpoint> lines{};
  std::optional<Address> recover{};
  bool from_first = false;
  std::size_t socket_buffer = std::size_t{16} << 20U;
  /// Venues send a heartbeat every second.
  std::chrono::nanoseconds silence = usual_silence;
  std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
  bool bypasses_kernel = false;  ///< receiver=xdp
  /// Given the addresses that the lines were bound to. What it returns must outlive the feed.
  std::function<PacketLog*(std::span<const Address> lines)> open_log{};
  ServiceOptions services{};
};

/// Its sockets are bound when it returns. Its source must be polled with the time of utc_now().
/// The first two must outlive it. Throws FeedError.
[[nodiscard]] std::unique_ptr<LiveInput> open_udp_feed(FeedInput& input, const TradeSchema& schema,
                                                       const UdpFeedOptions& options,
                                                       XdpReceivers& xdp);
/// The same with receivers of any kind, one for each line.
[[nodiscard]] std::unique_ptr<LiveInput> open_udp_feed(
    FeedInput& input, const TradeSchema& schema, const UdpFeedOptions& options,
    std::vector<std::unique_ptr<DatagramReceiver>> receivers);

/// open_udp_feed() with no socket of its own.
[[nodiscard]] std::unique_ptr<LiveInput> open_udp_feed(
    FeedInput& input, const TradeSchema& schema, const UdpFeedOptions& options,
    std::vector<std::unique_ptr<DatagramReceiver>> receivers, RecoveryLink recovery);

}  // namespace tapeline::feeds
