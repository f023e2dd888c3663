#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/stream_report.hpp>

#include "feeds/io/input/protocol.hpp"
#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/wire/streams/feed_candidates.hpp"

namespace tapeline::feeds {

class SnapshotDecoder;

/// Decodes one stream, and only as the feed that it is.
///
/// Each session is examined until its messages leave one feed that it can be. Until then, whatever
/// could pass for a trade is held back. A session of a feed that cannot be read is a loss, and
/// never an error. Any call may give records.
class StreamDecoder {
 public:
  /// The arguments are a TradeOutlet's.
  StreamDecoder(const Transport& transport, const Address& address, FeedInput& input,
                const TradeSchema& schema, TradeQueue& queue, std::uint32_t stream);
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;
  ~StreamDecoder() = default;

  void decode(const Delivery& delivery) {
    if (!inquiry_ || examine(delivery)) [[likely]] {
      pass(delivery);
    }
  }
  /// The same, and gives each message's event time, as a StreamWatcher takes them.
  void decode(const Delivery& delivery, std::vector<std::int64_t>& event_times);
  void prefetch(std::span<const std::string_view> messages) const noexcept {
    if (!inquiry_) [[likely]] {
      decoder_->prefetch(messages);
    }
  }

  void on_session_start(const Frame::Session& session);
  void on_session_end();
  void on_gap();
  /// As a TradeOutlet's.
  void set_silent(bool is_silent) { outlet_.set_silent(is_silent); }
  void catch_up(std::uint64_t live_from, std::uint64_t recorded_below) {
    outlet_.catch_up(live_from, recorded_below);
  }
  void skip_recorded(const RecordedFeed* feed) noexcept { outlet_.skip_recorded(feed); }
  /// Its decoder, if that can take a snapshot. Packets that are in doubt are decided on first.
  [[nodiscard]] SnapshotDecoder* snapshot_decoder();
  /// Gives that decoder messages which restate names, orders and books.
  void restore(SnapshotDecoder& decoder, const Delivery& delivery);
  /// Null unless the run wants more than trades.
  [[nodiscard]] BookKeeper* books() { return outlet_.books(); }
  /// The session that starts next lacks its first messages.
  void join_late() noexcept { has_joined_late_ = true; }
  /// Tells of a gap or a late join, whose instrument it fills in.
  void report(Status loss);
  /// `heard` is when the last packet of a captured stream came.
  void finish(std::optional<std::int64_t> heard = {});
  void end_quotes(const StreamEnd& end, const StreamEnd& sorted_at) {
    outlet_.end_quotes(end, sorted_at);
  }
  void tell_through(Postponed& postponed) noexcept { outlet_.tell_through(postponed); }

  /// Whether this session is of a feed that cannot be read, or so far of no known feed.
  [[nodiscard]] bool is_unreadable() const noexcept {
    return inquiry_ && (inquiry_->is_refused || inquiry_->unknown > 0);
  }
  /// Why it is unreadable, as a short clause.
  [[nodiscard]] std::string fault() const;

  /// Whether some packets are in doubt, and may give their trades during a later call.
  [[nodiscard]] bool holds_packets() const noexcept { return inquiry_ && !inquiry_->held.empty(); }
  /// What it is being read as, or null.
  [[nodiscard]] const Protocol* protocol() const noexcept {
    return inquiry_ && inquiry_->is_refused ? nullptr : protocol_;
  }
  /// Whether a message says that its channel's day is over.
  [[nodiscard]] bool is_close(std::string_view message) const {
    const Protocol* const its = protocol();
    return its != nullptr && its->is_close != nullptr && its->is_close(message);
  }
  [[nodiscard]] const Transport& transport() const noexcept { return *transport_; }
  [[nodiscard]] const Address& address() const noexcept { return address_; }
  /// Its feed, or until that is known, its transport.
  [[nodiscard]] std::string_view protocol_name() const noexcept {
    return feed_.empty() ? transport_->name : feed_;
  }
  [[nodiscard]] const TradeOutlet& outlet() const noexcept { return outlet_; }

 private:
  struct HeldPacket {
    Delivery delivery;  ///< Without its messages.
    std::vector<std::string> messages;
    bool is_before_gap = false;
  };

  /// What is known of a session that has not shown itself to be of a readable feed.
  struct Inquiry {
    FeedCandidates candidates;
    std::vector<HeldPacket> held{};
    std::uint64_t messages = 0;
    std::uint64_t unknown = 0;  ///< Those that no candidate defines.
    bool is_refused = false;
  };

  void pass(const Delivery& delivery) { decoder_->decode_packet({delivery, outlet_}); }
  void open_inquiry();
  /// Returns whether the decoder is to have it now.
  [[nodiscard]] bool examine(const Delivery& delivery);
  void hold(const Delivery& delivery);
  /// For when no more evidence can be waited for.
  void decide();
  void accept(const Protocol& protocol);
  void refuse();
  void close_inquiry();
  void adopt(const Protocol& protocol);
  void pass_gap();
  void note_unused_snapshot() const;
  /// Its address, as an instrument.
  [[nodiscard]] std::uint32_t name();

  const Transport* transport_;
  Address address_;
  TradeOutlet outlet_;
  const Protocol* named_;
  const Protocol* expected_;            // The one that was named, or that the last session was of.
  const Protocol* protocol_ = nullptr;  // The decoder's.
  std::string_view feed_;
  std::unique_ptr<FeedDecoder> decoder_;
  std::optional<Inquiry> inquiry_;
  std::optional<std::uint32_t> name_;
  bool is_in_session_ = false;
  bool has_snapshot_ = false;     // The decoder has been given one in this session.
  bool has_joined_late_ = false;  // The session that starts next was.
};

}  // namespace tapeline::feeds
