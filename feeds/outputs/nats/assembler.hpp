#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "feeds/outputs/nats/broker.hpp"
#include "feeds/outputs/nats/events.hpp"
#include "feeds/outputs/nats/message.hpp"
#include "feeds/outputs/tape/record_decoder.hpp"

namespace tapeline::feeds::nats {

/// Turns what a stream holds into the sender's tape: each trade once and in order, or counted as
/// missed. It trusts the sender's numbers alone, and has no clock or socket.
class Assembler {
 public:
  /// What it must ask the stream. Either may throw Outage.
  struct Questions {
    /// Whether messages from next_sequence() on may have been removed.
    std::function<bool()> may_have_lost;
    /// Whether none has been removed from this one on.
    std::function<bool(std::uint64_t sequence)> holds_all_from;
  };

  /// The options must outlive it, and their position is where it starts.
  Assembler(const ReaderOptions& options, std::int64_t Trade::* key, tape::Naming naming,
            Questions stream);

  /// Adds to `events`. Throws FeedError, or Outage with nothing changed.
  void take(const Stored& stored, std::vector<Event>& events);
  /// The stream has been made anew, and its sequences start again.
  void start_again() noexcept { next_sequence_ = 0; }

  [[nodiscard]] std::uint64_t next_sequence() const noexcept { return next_sequence_; }
  [[nodiscard]] bool is_in_a_run() const noexcept { return at_.run != 0 && !at_.has_ended; }
  [[nodiscard]] bool is_after_a_run() const noexcept { return at_.has_ended && !gathering_; }
  [[nodiscard]] bool is_caught_up() const noexcept { return is_caught_up_; }

 private:
  /// The messages of one batch that have come so far.
  struct Gathering {
    Header header;
    std::uint64_t sequence = 0;
    std::uint64_t before = 0;
    bool follows_removal = false;
    std::vector<bool> has_part{};
    std::vector<std::optional<Trade>> trades{};
    std::vector<Status> statuses{};
  };

  [[nodiscard]] bool is_whole_tape() const noexcept { return options_->place.partitions > 0; }
  [[nodiscard]] std::optional<Message> read(const Stored& stored, std::vector<Event>& events);
  [[nodiscard]] bool is_sound(const Message& message);
  [[nodiscard]] bool is_stale(const Header& header, std::vector<Event>& events);
  [[nodiscard]] bool has_overtaken(const Header& header) const;
  void gather(const Message& message, const Stored& stored, std::vector<Event>& events);
  void release(std::vector<Event>& events);
  void begin_run(const Gathering& batch, std::vector<Event>& events);
  void release_trades(const Gathering& batch, std::vector<Event>& events);

  const ReaderOptions* options_;
  bool is_keyed_by_receive_time_;
  tape::RecordDecoder decoder_;
  Questions stream_;

  Position at_;
  std::uint64_t next_sequence_;
  std::uint64_t next_batch_;
  bool rereads_batch_;  // That of the position, which may have been read in part or in whole.
  bool joins_anywhere_;
  bool is_caught_up_ = false;
  std::uint64_t last_damaged_ = 0;  // Its sequence.
  std::optional<Gathering> gathering_;
  std::map<std::uint64_t, std::uint64_t> earlier_runs_;  // To their next batches.
};

}  // namespace tapeline::feeds::nats
