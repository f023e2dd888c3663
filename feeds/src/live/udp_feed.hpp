#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/live/live_input.hpp>

namespace tapeline::feeds {

/// The way to a re-request server and back.
struct RecoveryLink {
  std::unique_ptr<DatagramReceiver> replies{};  ///< Null if there is no server.
  std::function<void(std::string_view request)> send{};
};

/// open_udp_feed() with no socket of its own.
[[nodiscard]] std::unique_ptr<LiveInput> open_udp_feed(
    FeedInput& input, const TradeSchema& schema, const UdpFeedOptions& options,
    std::vector<std::unique_ptr<DatagramReceiver>> receivers, RecoveryLink recovery);

}  // namespace tapeline::feeds
