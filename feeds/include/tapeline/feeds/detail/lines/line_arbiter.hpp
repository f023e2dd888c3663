#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/lines/epochs.hpp>
#include <tapeline/feeds/detail/lines/fingerprints.hpp>
#include <tapeline/feeds/detail/lines/held_packets.hpp>
#include <tapeline/feeds/detail/lines/lost_ranges.hpp>
#include <tapeline/feeds/detail/lines/placement.hpp>
#include <tapeline/feeds/detail/lines/stream_report.hpp>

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
  virtual void on_messages(const Delivery& delivery, std::int64_t now) = 0;
  virtual void on_gap(std::uint64_t epoch, const Gap& gap, const Arrival& revealed_by) = 0;
  /// It was dropped because no other packet bore out its header; `fault` is a literal clause.
  /// If `accounted_for`, the numbers around it show that it hides no loss.
  virtual void on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) = 0;
  /// It was dropped because another line sent other messages under its numbers, which may be 0.
  virtual void on_conflict(const LinePacket& packet) = 0;
};

/// Makes one sequence of messages out of the lines of a stream. It has no clock, file or socket.
///
/// Threads: one.
/// Invariant: messages leave once each and in order. One is delivered if a copy comes within
/// `gap_wait` of the first packet that follows it, and there is room to hold those.
/// Memory is bounded, and is allocated only for a new line or to hold more than ever before.
class LineArbiter {
 public:
  struct Options {
    std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
    /// With more than either behind a gap, it is given up early.
    std::size_t most_held_packets = 65'536;
    std::size_t most_held_bytes = std::size_t{64} << 20U;
    /// A start in mid-sequence is a gap like any other, for a server to fill.
    bool from_first = false;
    /// A gap that only a heartbeat shows is timed too. In a file nothing waits behind one, so there
    /// is no need to trust its number in a hurry.
    bool trusts_heartbeats = false;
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

  /// Lines are numbered from 0.
  std::size_t add_line();
  /// The frame's bytes need last only for the call. Gaps that were due before `now` go first.
  Outcome receive(const LinePacket& packet, std::int64_t now);
  /// The same for a reply to a request, which says nothing of where its line has got to.
  void fill(const LinePacket& packet, std::int64_t now);
  /// The last moment at which the oldest gap can be filled, or `never`.
  [[nodiscard]] std::int64_t due() const noexcept { return held_.due(); }
  /// Gives up the gaps that were due before `now`.
  void expire(std::int64_t now);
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
  };

  [[nodiscard]] static Position position_of(const Line& line) noexcept {
    return {line.progress.epoch, line.progress.end};
  }

  // line_arbiter.cpp: from a packet to its epoch.
  void deliver(const LinePacket& packet, std::uint64_t first);
  Outcome receive_unusual(const LinePacket& packet);
  Outcome receive_unnumbered(const LinePacket& packet);
  Outcome admit(const LinePacket& packet, const Placement& placement);
  std::uint64_t open_epoch(const LinePacket& packet, const Placement& placement);
  bool record_progress(const LinePacket& packet, Epoch& epoch);
  [[nodiscard]] Placer placer() const noexcept { return {*transport_, epochs_, delivered_, held_}; }
  [[nodiscard]] Placement place(const LinePacket& packet) const;

  // arbiter_order.cpp: from an epoch to the listener.
  void take(const LinePacket& packet, Epoch& epoch);
  void count_old(const LinePacket& packet, const Epoch& epoch, std::uint64_t end);
  void announce(const Epoch& epoch);
  void release();
  void leave_epoch();
  void lose(const Epoch& epoch, std::uint64_t first, std::uint64_t end, const Arrival& revealed_by);

  // arbiter_retransmissions.cpp
  [[nodiscard]] const Epoch* claimant_of(const Frame& frame) const;
  [[nodiscard]] Claim claim_of(const Epoch& epoch, const Frame& frame) const;

  // arbiter_suspects.cpp: headers that may be corrupt.
  void drop_false_start(const Frame& frame);
  bool drop_misnumbered();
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
  std::int64_t expiry_limit_ = never;
  std::size_t suspects_ = 0;
  std::uint64_t announced_ = 0;  // The last epoch whose start the listener was told of.
  std::optional<std::size_t> unnumbered_line_;
  Counts counts_;
  std::vector<Line> lines_;
  Epochs epochs_;
  HeldPackets held_;
  Fingerprints delivered_;
  LostRanges lost_;
};

}  // namespace tapeline::feeds
