#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <tapeline/feeds/errors.hpp>

#include "feeds/io/input/resumption.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/wire/lines/channel.hpp"
#include "feeds/wire/lines/frame_splitter.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/live/recovery.hpp"
#include "feeds/wire/live/restoration.hpp"
#include "feeds/wire/live/steadied_clock.hpp"
#include "feeds/wire/streams/capture_feed.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"

namespace tapeline::feeds {

/// A channel whose lines are known, from datagrams to trades and status. It has no clock or
/// socket, and puts nothing into words before finish().
class LiveStream final : public Channel {
 public:
  struct Options {
    std::vector<Address> lines{};
    std::int64_t gap_wait = 10'000'000;
    std::int64_t silence = never;  ///< After which the feed is down.
    std::optional<Address> server{};
    RecoveryCalls services{};
    bool from_first = false;
    std::int64_t snapshot_wait = 0;
  };
  /// What is worth watching while it runs.
  struct Counts {
    std::uint64_t messages = 0;
    std::uint64_t duplicates = 0;
    std::uint64_t gaps = 0;
    std::uint64_t missing = 0;
    std::uint64_t requests = 0;
    std::uint64_t recovered = 0;
  };

  /// All three must outlive it. Throws FeedError.
  LiveStream(FeedInput& input, const TradeSchema& schema, TradeQueue& queue, Options options);

  /// Before it goes live: a datagram of its raw recording, from a line or else from its server.
  void recall(std::optional<std::size_t> line, const ReceivedDatagram& datagram);
  void end_recall();
  [[nodiscard]] const std::vector<Address>& addresses() const noexcept { return options_.lines; }

  /// Call it before each round of datagrams.
  void set_clock(std::int64_t now) noexcept { clock_.read(now); }
  void receive(std::size_t line, const ReceivedDatagram& datagram);
  /// Returns whether it has messages of this channel.
  bool receive_reply(const ReceivedDatagram& datagram, std::int64_t now);
  /// Every datagram that came before `read_through` has been given. Only that can end a wait, so
  /// our own backlog loses nothing.
  void pass_time(std::int64_t now, std::int64_t read_through);
  void report_clock_lead(std::chrono::nanoseconds lead) noexcept;
  /// No more packets will come, but replies may.
  void wind_down();
  /// Gives up every gap, and adds to the input's findings. `drops` are the packets of each line
  /// that came and were never given.
  void finish(const std::array<std::uint64_t, 2>& drops = {});

  /// When pass_time() next has something to do.
  [[nodiscard]] std::int64_t deadline() const noexcept;
  [[nodiscard]] bool awaits_replies() const noexcept { return recovery_ && recovery_->is_asking(); }
  /// If not, its replies must be given in their turn among its lines' packets. After a reset, a
  /// server answers with other messages under the same numbers.
  [[nodiscard]] bool names_sessions() const noexcept {
    return arbiter_ && !arbiter_->epochs().empty() &&
           is_named(arbiter_->epochs().current().session);
  }
  [[nodiscard]] bool holds_packets() const noexcept {
    return (arbiter_ && arbiter_->holds_messages()) ||
           (restoration_ && restoration_->holds_messages());
  }
  /// The receive time of the latest packet that brought new messages.
  [[nodiscard]] std::int64_t last_arrival() const noexcept { return last_arrival_; }
  [[nodiscard]] bool is_up() const noexcept { return health_ == Health::up; }
  [[nodiscard]] std::int64_t progress() const noexcept {
    return decoder_ ? decoder_->outlet().progress() : TradeOutlet::no_progress;
  }
  [[nodiscard]] Tally tally() const noexcept {
    return decoder_ ? decoder_->outlet().tally() : Tally{};
  }
  [[nodiscard]] std::uint64_t packets(std::size_t line) const noexcept {
    return lines_[line].packets;
  }
  [[nodiscard]] bool is_ahead(std::size_t leader, std::size_t follower) const noexcept {
    return arbiter_ && arbiter_->is_ahead(leader, follower);
  }
  [[nodiscard]] Counts counts() const noexcept;
  [[nodiscard]] StreamSummary summary() const;

 private:
  enum class Recall : std::uint8_t { none, under_way, done };
  enum class Health : std::uint8_t { unheard, up, down };

  /// One of the feed's own lines.
  struct LineHealth {
    std::uint32_t name = 0;
    std::optional<std::int64_t> heard{};
    bool is_down = false;
  };

  void on_session_start(const Frame::Session& name) override;
  void on_session_end() override;
  void on_in_step(const LinePacket& /*packet*/) override { malformed_last_on_.reset(); }
  void on_messages(const Delivery& delivery, std::int64_t now) override;
  void on_loss(const Status& loss, const Arrival* revealed_by) override;
  void on_recorded_gap() override;
  void on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) override;
  void on_conflict(const LinePacket& packet) override;

  void adopt(const Transport& transport);
  void decode(const Delivery& delivery);
  void refuse(const FeedError& error);
  /// Whether the reply in `frame_` has messages to take.
  [[nodiscard]] bool is_useful_reply();
  [[nodiscard]] bool awaits_snapshot() const noexcept {
    return restoration_ && restoration_->is_active() && first_owed_ != 0;
  }
  void look_for_snapshot();
  void want_snapshot();
  void forgo_snapshot();
  /// The first packet of a line, which is in `frame_`, shows what is to be caught up on.
  void join();
  /// Returns whether the messages before `frame_` are owed from the recorded position only.
  bool start_from_position();
  void forget_recordings() noexcept;
  void begin_position(const Frame::Session& session);
  void post_position() const noexcept { post_position(next_owed_ - 1); }
  void post_position(std::uint64_t last, std::optional<std::int64_t> time = {}) const noexcept;
  /// Fills `frame_`, or counts a malformed packet.
  [[nodiscard]] bool split(std::size_t line, std::string_view bytes);
  [[nodiscard]] bool has_no_room_for_frame() const noexcept;
  void give_up_gaps(std::int64_t read_through);
  void count_malformed(std::size_t line, std::string_view fault) noexcept;
  [[nodiscard]] Arrival arrival_of(const ReceivedDatagram& datagram) noexcept;
  void tell_readability();
  [[nodiscard]] bool minds_silence() const noexcept {
    return health_ != Health::down || has_just_ended_;
  }
  void set_health(Health health, std::uint16_t reason) noexcept;
  void watch_lines(std::int64_t read_through) noexcept;
  [[nodiscard]] bool ends_malformed() const noexcept;
  [[nodiscard]] std::string_view remedy_for_gaps() const noexcept;
  void post(Status status) const noexcept { post(status, name_); }
  void post(Status status, std::uint32_t name) const noexcept;
  void add_findings(const std::array<std::uint64_t, 2>& drops) const;

  FeedInput* input_;
  const TradeSchema* schema_;
  TradeQueue* queue_;
  Options options_;
  const Transport* transport_ = nullptr;
  std::optional<StreamDecoder> decoder_;
  std::optional<Recovery> recovery_;
  std::optional<Restoration> restoration_;
  FrameSplitter splitter_;
  Frame frame_;
  bool is_settled_ = false;  // The transport was named, or has carried messages.
  bool has_news_ = false;    // The arbiter has had a packet since recovery last looked.

  SteadiedClock clock_;  // Every time that is kept is on it.
  std::int64_t now_ = 0;
  std::optional<std::int64_t> heard_;
  std::int64_t last_arrival_ = 0;
  Health health_ = Health::unheard;
  std::vector<LineHealth> line_health_;
  std::int64_t up_since_ = 0;
  std::chrono::nanoseconds clock_lead_{};
  std::uint32_t name_ = 0;
  std::uint16_t silent_ = 0;
  std::uint16_t ended_ = 0;
  std::uint16_t unreadable_ = 0;

  const RecordedFeed* recorded_ = nullptr;  // The day's recordings, if the session is theirs.
  std::uint16_t position_reason_ = 0;
  std::uint16_t closed_reason_ = 0;         // It is named beforehand, since naming allocates.
  std::optional<std::uint64_t> live_from_;  // The number at which it joined, or 0 once it is there.
  Recall recall_ = Recall::none;
  bool has_recalled_loss_ = false;
  std::uint64_t recalled_messages_ = 0;
  std::uint64_t first_owed_ = 0;  // The session's first message that this run answers for.
  std::uint64_t next_owed_ = 0;
  std::uint64_t joined_at_ = 0;  // If the session that starts next was joined late.

  std::vector<LineReport> lines_;  // The server's replies come last.
  std::uint64_t bytes_ = 0;
  std::uint64_t doubtful_ = 0;  // Packets that were dropped, and may have held trades.
  // The line of the last malformed packet, until a later number shows what that held.
  std::optional<std::size_t> malformed_last_on_;
  std::uint64_t conflicts_ = 0;
  bool was_refused_ = false;
  bool has_just_ended_ = false;  // Its last quotes stand until the silence has passed.
  bool was_silent_ = false;      // And it has sent no message since.
  bool is_unreadable_ = false;   // As was last told.
  std::string_view first_fault_;
  bool is_numbered_ = true;
};

}  // namespace tapeline::feeds
