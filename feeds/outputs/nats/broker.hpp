#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/nats/options.hpp"

namespace tapeline::feeds::nats {

using Clock = std::chrono::steady_clock;

/// Trouble that may pass. Its text is the cause alone, with no stop.
class Outage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct StreamFacts {
  std::string name;
  bool deletes_when_read = false;
  bool takes_messages = true;  ///< It is not sealed, and it acknowledges.
  bool is_in_memory = false;
  bool is_clustered = false;
  bool republishes = false;
  /// It takes or holds messages of other subjects than the place's.
  bool is_shared = false;
  bool discards_old = false;  ///< By some limit of size, number or age.
  std::size_t replicas = 1;
  std::optional<std::size_t> largest_message{};
  /// Both are included. An empty stream has `first` above `last`, or both 0.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t messages = 0;
  std::int64_t made_at = 0;
};

/// Its views last until the broker's next call of the same name.
struct Stored {
  std::string_view subject;
  std::string_view bytes;
  std::uint64_t sequence = 0;
  bool has_successors = false;  ///< Among those that are being followed.
};

struct Outgoing {
  std::string subject;
  std::string id;  ///< The stream keeps one message of each.
  /// If given, the message is refused unless it would get this sequence number.
  std::optional<std::uint64_t> slot;
  std::string_view bytes;
  std::uint64_t ticket = 0;
};

struct Receipt {
  std::uint64_t ticket = 0;
  std::string refusal{};        ///< Empty if the stream has the message.
  bool is_out_of_turn = false;  ///< It was refused because of its slot.
};

/// JetStream, as far as Tapeline uses it. Every call may block for a few seconds, and throws Outage
/// for trouble that may pass and FeedError for any other.
///
/// Threads: one at a time.
class Broker {
 public:
  Broker() = default;
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  virtual ~Broker() = default;

  [[nodiscard]] virtual std::size_t largest_message() = 0;
  [[nodiscard]] virtual std::optional<std::string> stream_of(const std::string& subject) = 0;
  [[nodiscard]] virtual std::optional<StreamFacts> facts_of(const std::string& stream) = 0;
  /// Whether another stream of the account has it among its sources. True if there is no answer.
  [[nodiscard]] virtual bool may_be_a_source(const std::string& stream) = 0;
  virtual void make_stream(const std::string& name, const SenderOptions& options) = 0;
  [[nodiscard]] virtual std::optional<Stored> message_at(const std::string& stream,
                                                         std::uint64_t sequence) = 0;

  /// Its receipt may never come.
  virtual void publish(const Outgoing& outgoing) = 0;
  [[nodiscard]] virtual std::optional<Receipt> next_receipt(std::chrono::milliseconds wait) = 0;

  /// Makes next_message() give what the stream has and gets from `sequence` on, in order. After an
  /// Outage it must be called again. False if there is nothing yet.
  [[nodiscard]] virtual bool follow(const std::string& stream, const std::string& subjects,
                                    std::uint64_t sequence) = 0;
  [[nodiscard]] virtual std::optional<Stored> next_message(std::chrono::milliseconds wait) = 0;
};

/// Throws FeedError.
[[nodiscard]] std::unique_ptr<Broker> connect(const Place& place);
/// Only in a build that has the library.
[[nodiscard]] std::unique_ptr<Broker> connect_with_libnats(const Place& place);

/// "URL: SENTENCES".
[[nodiscard]] inline FeedError error_at(const Place& place, std::string_view sentences) {
  return FeedError(place.url, sentences);
}

}  // namespace tapeline::feeds::nats
