#pragma once

#include <cstdint>
#include <functional>

#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/live/delivery_journal.hpp"
#include "feeds/wire/recovery/recovery_link.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"

namespace tapeline::feeds {

/// Brings a channel's names, orders and books back from a snapshot, after messages were missed.
///
/// The tape goes on meanwhile, and a copy of each message is kept. When the snapshot has come and
/// the feed has reached it, it replaces the decoder's state, and the later messages are applied to
/// that again, with no trade or quote given twice. Only a channel that has given nothing yet is
/// held back, so that its first trades have their names and prices.
///
/// Threads: the feed's. It has no clock or socket.
class Restoration {
 public:
  using Decode = std::function<void(const Delivery&)>;

  /// The first two must outlive it. `decode` is given the messages that were held back.
  Restoration(const RecoveryCalls& calls, StreamDecoder& decoder, std::int64_t longest_hold,
              Decode decode);

  /// Before the decoder is told that messages were missed.
  void on_loss(bool has_given_nothing);
  /// Before the decoder is told that its session is over.
  void cancel();
  /// While it is active. Returns whether it has held the messages back.
  [[nodiscard]] bool keep(const Delivery& delivery, std::int64_t now);
  /// While it is active and a session is open, which is `epoch`. `arrival` is now, as a packet
  /// would have it. Throws FeedError as a decoder does.
  void pass_time(std::int64_t now, const Epoch& epoch, const Arrival& arrival);

  [[nodiscard]] bool is_active() const noexcept { return is_active_; }
  [[nodiscard]] bool holds_messages() const noexcept { return decoded_below_ < journal_.end(); }

 private:
  void restart_journal(std::uint64_t next);
  void stop_holding();
  void decode_below(std::uint64_t end);
  void consider(const Snapshot& snapshot, std::int64_t now, const Arrival& arrival);
  void apply(const Snapshot& snapshot, const Arrival& arrival);
  void load(const Snapshot& snapshot, const Arrival& arrival);

  const RecoveryCalls* calls_;
  SnapshotFetcher* fetcher_;
  StreamDecoder* decoder_;
  std::int64_t longest_hold_;
  Decode decode_;
  DeliveryJournal journal_;
  std::uint64_t decoded_below_ = 0;
  bool is_active_ = false;
  bool has_journal_ = false;  // It has every message since the last loss.
  bool is_holding_ = false;
  std::int64_t hold_due_ = never;
  std::uint64_t asked_from_ = 0;   // 0 if the last request was in another session.
  std::int64_t feed_due_ = never;  // To have reached the snapshot that is ready.
};

}  // namespace tapeline::feeds
