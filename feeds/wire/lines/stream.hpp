#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "feeds/io/input/postponed.hpp"
#include "feeds/wire/lines/carried_symbols.hpp"
#include "feeds/wire/lines/channel.hpp"
#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/packet_queue.hpp"
#include "feeds/wire/lines/stream_listener.hpp"

namespace tapeline::feeds {

/// Notes a packet that could not be read, in its input's findings.
void note_malformed(const Line& line, std::string_view fault, const Arrival& arrival);

/// Counts a datagram that has been split, or has a fault, as its line's.
inline void count_on_line(const LineDatagram& datagram) {
  ++datagram.line->packets;
  if (!datagram.fault.empty()) [[unlikely]] {
    ++datagram.line->malformed;
    datagram.line->of_other_channels += datagram.fault == FrameSplitter::other_channel ? 1U : 0U;
    note_malformed(*datagram.line, datagram.fault, datagram.arrival);
  }
}

/// Whether a stream would give the same trades under either.
[[nodiscard]] bool are_read_alike(const FeedOptions& first, const FeedOptions& second);

/// A channel whose lines are found in captures, and what the user must hear about them.
class alignas(64) Stream final : public Channel {
 public:
  Stream(std::size_t number, const Line& first, const LineArbiter::Options& options,
         StreamListener& listener);

  void join(Line& line);
  /// One of its lines goes on in another file.
  void hand_over(const Line& line) noexcept { arbiter_->hand_over(members_[line.place].slot); }
  [[nodiscard]] bool is_watched() const noexcept { return watcher_ != nullptr; }
  /// If it is watched, this comes before each receive().
  void show_watcher(const LineDatagram& datagram, const Frame& frame) const {
    watcher_->on_packet(datagram.line->address, frame, datagram.arrival);
  }
  void receive(const LineDatagram& datagram, const Frame& frame) {
    Member& member = members_[datagram.line->place];
    hear(datagram.now);
    const auto outcome = arbiter_->receive({member.slot, &frame, &datagram.arrival}, datagram.now);
    if (outcome == LineArbiter::Outcome::in_step && !member.hidden) [[likely]] {
      member.reached = {arbiter_->epoch_of(member.slot), end_of(frame)};
    } else {
      account_for(datagram, frame, outcome);
    }
  }
  void receive_malformed(const LineDatagram& datagram);
  /// For a retransmission that the arbiter claims, on whatever line.
  void fill(const LineDatagram& datagram, const Frame& frame);
  /// The next day's stream has begun at its address, so what it has learnt can be freed.
  void retire();
  void finish();

  [[nodiscard]] std::size_t number() const noexcept { return number_; }
  [[nodiscard]] Postponed& postponed() noexcept { return postponed_; }
  [[nodiscard]] LineArbiter& arbiter() noexcept { return *arbiter_; }
  [[nodiscard]] const Transport& transport() const noexcept { return *first_->transport; }
  [[nodiscard]] const CarriedSymbols& symbols() const noexcept { return symbols_; }
  [[nodiscard]] const Line& first_line() const noexcept { return *first_; }
  [[nodiscard]] std::vector<Line*> lines() const;
  /// The line that was heard last.
  [[nodiscard]] const Line& last_line() const;
  [[nodiscard]] std::int64_t last_heard_at(const Address& address) const noexcept;
  /// Whether a line begins with messages that this has long gone on without.
  [[nodiscard]] bool is_too_late_for(const Line& line) const noexcept;
  /// Whether it was retired, and none of its lines has been heard since.
  [[nodiscard]] bool is_retired() const;
  [[nodiscard]] bool has_closed() const noexcept;
  /// Whether it was sending messages, and at least heartbeats, right up to its last packet.
  [[nodiscard]] bool was_steady() const noexcept;
  [[nodiscard]] StreamReport report() const;

 private:
  static constexpr std::int64_t longest_steady_pause = 5 * heartbeat_interval;

  struct Member {
    Line* line = nullptr;
    std::size_t slot = 0;  // The arbiter's number for it.
    std::optional<Position> reached{};
    /// A bad packet, until the numbers around it show what it held.
    std::optional<Arrival> hidden{};
    bool starts_bad = false;  ///< A bad packet came before its first good one.
    bool has_had_good = false;
    std::uint64_t conflicts = 0;
    Arrival first_conflict{};
  };

  void on_session_start(const Frame::Session& name) override;
  void on_session_end() override;
  void on_in_step(const LinePacket& packet) override;
  void on_messages(const Delivery& delivery, std::int64_t now) override;
  void on_loss(const Status& loss, const Arrival* revealed_by) override;
  void on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) override;
  void on_conflict(const LinePacket& packet) override;

  void hear(std::int64_t now) noexcept {
    if (now > after(heard_, longest_steady_pause)) [[unlikely]] {
      has_paused_ = steady_packets_ > 0;
      steady_since_ = now;
      steady_packets_ = 0;
    }
    heard_ = now;
    ++steady_packets_;
  }
  void account_for_step(Member& member, const Frame& frame, const Arrival& arrival);
  void note_skip_to(std::uint64_t sequence);
  [[nodiscard]] std::size_t slot_for(const Line& line);
  void account_for(const LineDatagram& datagram, const Frame& frame, LineArbiter::Outcome outcome);
  void name_first_gaps() const;
  void finish(const Member& member) const;
  [[nodiscard]] Member& member_of(const LinePacket& packet);

  std::size_t number_;
  const Line* first_;
  StreamListener* listener_;
  StreamWatcher* watcher_;
  CarriedSymbols symbols_;
  Postponed postponed_;
  std::vector<Member> members_;
  /// When it last went on without some messages, and the number after them.
  std::optional<Line::Mark> last_skip_;

  std::int64_t heard_ = Epoch::unsent;
  std::int64_t steady_since_ = 0;
  std::uint64_t steady_packets_ = 0;
  bool has_paused_ = false;
  bool has_ended_ = false;
  std::optional<std::int64_t> closed_at_;
  std::optional<std::int64_t> retired_after_;  // The time of its last packet before that.
  std::int64_t delivered_at_ = 0;
};

}  // namespace tapeline::feeds
