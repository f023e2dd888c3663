#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <tapeline/feeds/stream_report.hpp>

#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/fingerprints.hpp"
#include "feeds/wire/lines/held_packets.hpp"
#include "feeds/wire/lines/lost_ranges.hpp"
#include "feeds/wire/lines/placement.hpp"
#include "feeds/wire/lines/unconfirmed_packets.hpp"

namespace tapeline::feeds {

/// Who is told what a LineArbiter decides. It must not call the arbiter's mutating members.
class ArbiterListener {
 public:
  ArbiterListener() = default;
  ArbiterListener(const ArbiterListener&) = delete;
  ArbiterListener& operator=(const ArbiterListener&) = delete;
  virtual ~ArbiterListener() = default;

  /// Before the first message or gap of each run of numbers.
  virtual void on_session_start(const Frame::Session& /*name*/) {}
  /// Its sender has ended it, and all its messages have been delivered or given up.
  virtual void on_session_end() {}
  /// The first session starts with this message, and not with 1.
  virtual void on_late_join(std::uint64_t /*first*/) {}
  /// For a packet that had to wait, and would otherwise have had the outcome `in_step`.
  virtual void on_in_step(const LinePacket& /*packet*/) {}
  virtual void on_messages(const Delivery& delivery, std::int64_t now) = 0;
  virtual void on_gap(std::uint64_t epoch, const Gap& gap, const Arrival& revealed_by) = 0;
  /// It was dropped because no other packet bore out its header; `fault` is a literal clause.
  /// If `accounted_for`, the numbers around it show that it hides no loss.
  virtual void on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) = 0;
  /// Another line sent other messages under its numbers, which may be 0, and those are kept.
  virtual void on_conflict(const LinePacket& packet) = 0;
};

/// Makes one sequence of messages out of the lines of a stream. It has no clock, file or socket.
///
/// Threads: one.
/// Invariant: messages leave once each and in order. One is delivered if a copy comes within
/// `gap_wait` of the first packet that follows it, and there is room to hold those. While one line
/// is sound and keeps up, no false number or heartbeat on another changes what leaves.
/// Memory is bounded, and is allocated only for a new line or to hold more than ever before.
class LineArbiter {
 public:
  struct Options {
    std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
    /// With more than either behind a gap, it is given up early.
    std::size_t most_held_packets = 65'536;
    std::size_t most_held_bytes = std::size_t{64} << 20U;
    /// The most that one line's packets may take while they wait for another line to confirm them.
    std::size_t most_unconfirmed_bytes = std::size_t{256} << 20U;
    /// For captures, whose clocks may differ: how far a line may lag and still be waited for. A gap
    /// is then timed from when the last line has passed it.
    std::optional<std::chrono::nanoseconds> longest_lag{};
    /// A start in mid-sequence is a gap like any other, for a server to fill.
    bool from_first = false;
    /// A gap that only a heartbeat shows is timed too. In a file nothing waits behind one, so there
    /// is no need to trust its number in a hurry.
    bool trusts_heartbeats = false;
    /// In a raw recording: how long a gap stays open for replies, if that is longer.
    std::chrono::nanoseconds reply_wait{};
  };
  struct Counts {
    std::uint64_t messages = 0;
    std::uint64_t missing = 0;  ///< It stops at the largest value.
    std::uint64_t too_late = 0;
    std::uint64_t restarts = 0;
  };
  struct LineCounts {
    std::uint64_t won = 0;
    std::uint64_t duplicates = 0;
  };
  enum class Outcome : std::uint8_t {
    in_step,   ///< It is its line's furthest, so every loss before it will be reported.
    taken,     ///< It is old, in doubt, unnumbered or a retransmission.
    unusable,  ///< Its number is 0 in a numbered stream, or too large to count from.
  };
  /// What a retransmission is to this stream.
  enum class Claim : std::uint8_t { none, may_have, lacks, has };

  /// The transport and the listener must outlive it.
  LineArbiter(const Transport& transport, const Options& options, ArbiterListener& listener);

  /// Lines are numbered from 0. One that only carries replies is not waited for.
  std::size_t add_line(bool carries_replies = false);
  /// After the lines have been added: takes the memory for so many packets to wait in each place.
  void reserve(std::size_t packets);
  /// Before the first packet: the messages from this one on are owed, and no earlier ones.
  void start_from(std::uint64_t first) noexcept {
    options_.from_first = true;
    start_ = first;
  }
  /// The line goes on from another file.
  void hand_over(std::size_t line) noexcept { lines_[line].progress.end_time.reset(); }
  /// The frame's bytes need last only for the call. Gaps that were due before `now` go first.
  Outcome receive(const LinePacket& packet, std::int64_t now);
  /// The same for a reply to a request, which says nothing of where its line has got to.
  void fill(const LinePacket& packet, std::int64_t now);
  /// The last moment at which the oldest gap can be filled, or `never`.
  [[nodiscard]] std::int64_t gap_due() const noexcept { return std::max(held_.due(), start_due_); }
  /// The same for another line to confirm a packet.
  [[nodiscard]] std::int64_t witness_due() const noexcept { return witness_due_; }
  [[nodiscard]] std::int64_t due() const noexcept { return std::min(gap_due(), witness_due_); }
  /// Whether any messages wait, behind a gap or to be confirmed.
  [[nodiscard]] bool holds_messages() const noexcept;
  /// Ends the waits of both kinds that were due before `now`.
  void expire(std::int64_t now);
  /// Ends only those for another line.
  void stop_waiting_before(std::int64_t time);
  /// Ends them all, for when no line has more to send.
  void stop_waiting();
  /// For a caller that may have a line's packets still unread: whatever `now` it gives, no gap that
  /// is due from `time` on is given up.
  void expire_only_before(std::int64_t time) noexcept { expiry_limit_ = time; }
  /// There must be one.
  void give_up_oldest_gap();
  /// For when no second packet will come to bear out those that are in doubt.
  void decide_suspects();
  /// Does that, and gives up every gap.
  void finish();

  /// The oldest runs of messages that are waited for in the current epoch, as many as fit `room`.
  [[nodiscard]] std::span<const Gap> find_holes(std::span<Gap> room) const noexcept;
  /// Whether each of the first `lines` has gone on past this message.
  [[nodiscard]] bool are_past(std::size_t lines, std::uint64_t sequence) const noexcept;
  [[nodiscard]] bool is_ahead(std::size_t line, std::size_t of_line) const noexcept {
    return position_of(lines_[line]) > position_of(lines_[of_line]);
  }
  [[nodiscard]] bool is_half_full() const noexcept {
    return 2 * held_.entries().size() > options_.most_held_packets ||
           2 * held_.bytes() > options_.most_held_bytes;
  }

  /// Whether a packet that would start the numbers again waits to be confirmed.
  [[nodiscard]] bool may_have_restarted() const noexcept;
  /// It has had no numbered packet yet.
  [[nodiscard]] bool is_new() const noexcept;
  [[nodiscard]] bool has_seen(const Frame::Session& session) const noexcept;
  [[nodiscard]] Claim claim(const Frame& frame) const;
  [[nodiscard]] std::vector<Sighting> sightings() const;
  [[nodiscard]] const Epochs& epochs() const noexcept { return epochs_; }
  [[nodiscard]] std::uint64_t epoch_of(std::size_t line) const noexcept {
    return lines_[line].progress.epoch;
  }
  [[nodiscard]] const Counts& counts() const noexcept { return counts_; }
  [[nodiscard]] const LineCounts& counts(std::size_t line) const noexcept {
    return lines_[line].counts;
  }

 private:
  /// A packet whose header may be corrupt. It waits for another to agree with it.
  struct Suspect {
    Placement::Doubt doubt = Placement::Doubt::none;  // `none` if there is no such packet.
    std::int64_t due = 0;
    bool overtaken = false;  // Its line has carried on without it,
    bool skipped = false;    // and left out enough numbers for its messages.
    bool stranded = false;   // Or it has restarted, so no gap will show what they were.
    PacketCopy copy;
  };
  struct Line {
    LineProgress progress;
    LineCounts counts;
    Suspect suspect;
    UnconfirmedPackets unconfirmed;
    Unconfirmed heartbeat;
    std::int64_t heartbeat_due = never;  // `never` if no heartbeat of its own waits.
    std::int64_t heard = Epoch::unsent;
    std::int64_t restarted = Epoch::unsent;  // When a packet came that may have restarted it.
    bool is_present = true;      // It has been heard since it was last waited for in vain.
    bool has_just_lost = false;  // Its last packet came after a loss that no other line made good.
  };
  /// What becomes of a packet on one of several lines.
  enum class Verdict : std::uint8_t { admit, wait, wait_as_heartbeat, old, misnumbered, disagrees };

  [[nodiscard]] static Position position_of(const Line& line) noexcept {
    return {line.progress.epoch, line.progress.end};
  }

  // line_arbiter.cpp: from a packet to its epoch.
  /// No packet is held, in doubt or unconfirmed.
  [[nodiscard]] bool is_calm() const noexcept {
    return held_.empty() && suspects_ == 0 && witness_due_ == never && !epochs_.empty();
  }
  [[nodiscard]] bool receive_in_step(const LinePacket& packet, std::int64_t now);
  void deliver(const LinePacket& packet, std::uint64_t first);
  Outcome receive_out_of_step(const LinePacket& packet, std::int64_t now);
  Outcome receive_unusual(const LinePacket& packet);
  Outcome receive_unnumbered(const LinePacket& packet);
  Outcome believe_or_suspect(const LinePacket& packet);
  void note_end(const LinePacket& packet) noexcept;
  Outcome admit(const LinePacket& packet, const Placement& placement);
  std::uint64_t open_epoch(const LinePacket& packet, const Placement& placement);
  bool record_progress(const LinePacket& packet, Epoch& epoch);
  [[nodiscard]] Placer placer() const noexcept { return {*transport_, epochs_, delivered_, held_}; }
  [[nodiscard]] Placement place(const LinePacket& packet) const;

  // arbiter_order.cpp: from an epoch to the listener.
  void take(const LinePacket& packet, Epoch& epoch);
  void count_old(const LinePacket& packet, const Epoch& epoch, std::uint64_t end);
  void announce(const Epoch& epoch);
  void announce_any_end();
  void release();
  void leave_epoch();
  void lose(const Epoch& epoch, std::uint64_t first, std::uint64_t end, const Arrival& revealed_by);

  // arbiter_witnesses.cpp: packets that wait for another line.
  Outcome receive_beside_others(const LinePacket& packet);
  void set_aside(const LinePacket& packet);
  [[nodiscard]] static bool has_restart_waiting(const Line& line) noexcept;
  [[nodiscard]] static bool is_witness(const Line& other, const Line& of_line) noexcept;
  [[nodiscard]] bool has_witness(const Line& line) const noexcept;
  [[nodiscard]] Verdict judge(const LinePacket& packet);
  [[nodiscard]] bool is_in_session_of(const Frame& frame, const Line& line) const noexcept;
  [[nodiscard]] Verdict judge_in_epoch(const LinePacket& packet, const Placement& placement) const;
  [[nodiscard]] Verdict judge_departure(const LinePacket& packet, const Placement& placement) const;
  [[nodiscard]] bool is_past_hope_of_witness(const Frame& frame, const Line& line,
                                             const Epoch& epoch) const noexcept;
  Outcome carry_out(Verdict verdict, const LinePacket& packet, std::int64_t came);
  void carry_out_front(Line& line, Verdict verdict);
  void admit_copies_before(const LinePacket& packet, std::int64_t came);
  void review();
  bool review_front(Line& line);
  bool break_deadlock();
  [[nodiscard]] bool is_borne_out(const Line& line) const;
  bool release_front(Line& line);
  [[nodiscard]] Line* line_with_earliest();
  [[nodiscard]] bool precedes(const Frame& first, const Frame& second) const noexcept;
  void stop_waiting_for_earliest();
  void mark_absent_since(std::int64_t time, const Line& waiter) noexcept;
  [[nodiscard]] std::int64_t witness_wait() const noexcept {
    return std::max(options_.gap_wait, options_.longest_lag.value_or(options_.gap_wait)).count();
  }
  /// A packet that comes this long after another was not merely overtaken by it.
  [[nodiscard]] std::int64_t longest_reordering() const noexcept {
    return 4 * std::min(options_.gap_wait.count(), never / 4);
  }

  // arbiter_heartbeats.cpp: the same for packets with no messages.
  [[nodiscard]] Verdict judge_heartbeat(const LinePacket& packet) const;
  void keep_heartbeat(const LinePacket& packet, std::int64_t came);
  [[nodiscard]] bool outdates(const Frame& frame, std::int64_t came,
                              const Unconfirmed& heartbeat) const noexcept;
  bool review_heartbeat(Line& line);
  void settle_heartbeats_before(const LinePacket& packet, std::int64_t came);
  void time_out_heartbeat(Line& line);
  void believe_heartbeats_sent_before(std::optional<std::int64_t> sent);
  void believe_heartbeat(Line& line);
  void dismiss_heartbeat(Line& line);
  [[nodiscard]] std::int64_t heartbeat_wait() const noexcept {
    return after(witness_wait(), 3 * heartbeat_interval);
  }

  // arbiter_misnumbering.cpp
  [[nodiscard]] bool is_misnumbered(const LinePacket& packet) const;
  [[nodiscard]] bool is_left_behind(const Line& line) const;
  [[nodiscard]] bool is_refuted_by_waiting(const LinePacket& packet) const;

  // arbiter_retransmissions.cpp
  [[nodiscard]] std::uint64_t known_end(const Epoch& epoch) const noexcept;
  [[nodiscard]] const Epoch* claimant_of(const Frame& frame) const;
  [[nodiscard]] Claim claim_of(const Epoch& epoch, const Frame& frame) const;

  // arbiter_suspects.cpp: headers that may be corrupt.
  void drop_false_start(const Frame& frame);
  void believe_suspects_like(const LinePacket& packet, bool doubted);
  void believe_placeable_suspects();
  void believe(Line& line);
  void suspect(const LinePacket& packet, Placement::Doubt doubt);
  void overtake_suspect(Line& line, const Frame& frame, const Epoch& epoch);
  void dismiss(Line& line, bool accounted_for);
  void decide_last_suspect(Line& line);

  const Transport* transport_;
  Options options_;
  ArbiterListener* listener_;
  std::int64_t now_ = Epoch::unsent;
  std::int64_t came_ = Epoch::unsent;  // Of the packet that is being admitted.
  std::int64_t expiry_limit_ = never;
  std::int64_t witness_due_ = never;
  std::int64_t start_due_ = Epoch::unsent;  // Where the stream starts is not settled before this.
  std::uint64_t start_ = 1;
  std::size_t suspects_ = 0;
  std::uint64_t announced_ = 0;  // The last epoch whose start the listener was told of.
  std::uint64_t end_announced_ = 0;
  std::optional<std::size_t> unnumbered_line_;
  Counts counts_;
  std::vector<Line> lines_;
  Epochs epochs_;
  HeldPackets held_;
  Fingerprints delivered_;
  LostRanges lost_;
};

}  // namespace tapeline::feeds
