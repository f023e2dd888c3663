#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/wire/live/udp_feed.hpp"
#include "feeds/wire/recovery/snapshot_fetcher.hpp"

namespace tapeline::feeds {

/// What only the live thread can see to be wrong with a server.
enum class Complaint : std::uint8_t {
  no_answer,
  lacks_messages,
  malformed_reply,
  false_reply,
  snapshot_too_old,
  snapshot_too_new,
  snapshot_too_slow,
};

/// For a replay that is fetched by TCP. Each request costs a connection, and TCP loses nothing.
inline constexpr ReplayPace tcp_pace{
    .most_per_request = 50'000, .most_in_flight = 4, .least_wait = 200'000'000};

/// A channel's way to its venue's services, whichever they are. No call waits, locks or allocates.
struct RecoveryCalls {
  std::function<void(const MessageRange&)> ask{};  ///< Empty without recover=.
  ReplayPace pace{};
  std::shared_ptr<SnapshotFetcher> snapshots{};  ///< Null without snapshot=.
  std::function<void(Complaint)> complain = [](Complaint /*complaint*/) {};
};

/// Those calls, and the way back.
struct RecoveryLink {
  std::unique_ptr<DatagramReceiver> replies{};  ///< It must outlive any call of `ask`.
  RecoveryCalls calls{};
};

/// What the options lack or should not have for this feed's services, as sentences, or nothing.
[[nodiscard]] std::string fault_in_recovery(const UdpFeedOptions& options, const FeedOptions& feed);

/// The options must have no such fault. No server need be there yet. Throws FeedError.
[[nodiscard]] RecoveryLink open_recovery(const UdpFeedOptions& options, const FeedInput& input);

}  // namespace tapeline::feeds
