#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/lines/line_arbiter.hpp>
#include <tapeline/feeds/detail/lines/stream_set.hpp>

#include "lines/packet_queue.hpp"

namespace tapeline::feeds {

/// Notes a packet that could not be read, in its input's findings.
void note_malformed(const Line& line, std::string_view fault, const Arrival& arrival);

/// The lines of one stream behind their arbiter, and what the user must hear about them.
class Stream final : private ArbiterListener {
 public:
  /// `latest` is the last time that the listener was given, for any stream.
  Stream(std::size_t number, const Line& first, std::chrono::nanoseconds gap_wait,
         StreamListener& listener, std::int64_t& latest);

  void join(Line& line);
  void receive(const LineDatagram& datagram, const Frame& frame) {
    Member& member = members_[datagram.line->place];
    const auto outcome = arbiter_.receive({member.slot, &frame, &datagram.arrival}, datagram.now);
    if (outcome == LineArbiter::Outcome::in_step && !member.hidden) [[likely]] {
      member.reached = {arbiter_.epoch_of(member.slot), end_of(frame)};
    } else {
      account_for(datagram, frame, outcome);
    }
  }
  void receive_malformed(const LineDatagram& datagram);
  /// For a retransmission that the arbiter claims, on whatever line.
  void fill(const LineDatagram& datagram, const Frame& frame);
  void finish();

  [[nodiscard]] LineArbiter& arbiter() noexcept { return arbiter_; }
  [[nodiscard]] const Transport& transport() const noexcept { return *first_->transport; }
  [[nodiscard]] const Line& first_line() const noexcept { return *first_; }
  [[nodiscard]] std::vector<Line*> lines() const;
  /// Its gaps are all there only after finish().
  [[nodiscard]] StreamReport report() const;

 private:
  struct Member {
    Line* line = nullptr;
    std::size_t slot = 0;  // The arbiter's number for it.
    std::optional<Position> reached{};
    /// The offset of a bad packet, until the numbers around it show what it held.
    std::optional<std::uint64_t> hidden{};
    std::uint64_t conflicts = 0;
    std::uint64_t first_conflict = 0;
  };

  struct GrowingGap {
    std::uint64_t epoch = 0;
    Gap gap{};
    Arrival revealed_by{};
  };

  void on_session_start(const Frame::Session& name) override {
    listener_->on_session_start(number_, name);
  }
  void on_session_end() override { listener_->on_session_end(number_); }
  void on_messages(const Delivery& delivery, std::int64_t now) override;
  void on_gap(std::uint64_t epoch, const Gap& gap, const Arrival& revealed_by) override;
  void on_stray(const LinePacket& packet, std::string_view fault, bool accounted_for) override;
  void on_conflict(const LinePacket& packet) override;

  [[nodiscard]] std::size_t slot_for(const Line& line);
  void account_for(const LineDatagram& datagram, const Frame& frame, LineArbiter::Outcome outcome);
  void record_last_gap();
  void finish(const Member& member) const;
  [[nodiscard]] Member& member_of(const LinePacket& packet);

  std::size_t number_;
  const Line* first_;
  StreamListener* listener_;
  std::int64_t* latest_;
  LineArbiter arbiter_;
  std::vector<Member> members_;
  std::optional<GrowingGap> last_gap_;
  std::vector<Gap> gaps_;
  std::uint64_t gap_count_ = 0;
};

}  // namespace tapeline::feeds
