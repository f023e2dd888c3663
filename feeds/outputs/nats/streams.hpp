#pragma once

// Which stream holds a subject, and whether a tape is safe in it.

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "feeds/outputs/nats/broker.hpp"
#include "feeds/outputs/nats/sender.hpp"

namespace tapeline::feeds::nats {

/// Empty if there is none yet. Throws as the broker does, and FeedError if it cannot serve.
[[nodiscard]] std::optional<StreamFacts> find_stream(Broker& broker, const Place& place);

/// Makes one if there is none, and warns of settings that could lose trades. Throws FeedError.
[[nodiscard]] StreamFacts stream_to_send_to(Broker& broker, const SenderOptions& options,
                                            const Say& say);

/// Whether each message may name its sequence number, as several batches in flight need.
[[nodiscard]] bool allows_slots(Broker& broker, const StreamFacts& stream);

/// Tries `action` again after each Outage, until the place's timeout. Throws FeedError.
void persist(const Place& place, const std::function<void()>& action);

[[nodiscard]] std::string in_seconds(std::chrono::nanoseconds time);

}  // namespace tapeline::feeds::nats
