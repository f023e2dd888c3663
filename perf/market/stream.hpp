#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include <tapeline/perf/market.hpp>

#include "perf/market/capture.hpp"
#include "perf/market/clock.hpp"
#include "perf/market/framing.hpp"
#include "perf/market/level_change.hpp"
#include "perf/market/lost_ranges.hpp"
#include "perf/market/random.hpp"
#include "perf/market/true_trade.hpp"

namespace tapeline::market {

/// One sequenced channel: it numbers messages, packs them on lines A and B, and delays or loses the
/// packets.
///
/// A packet's fate is drawn when it opens. So a sender learns at once whether a message will
/// arrive, and can follow what a receiver knows without decoding anything.
class Stream {
 public:
  /// No packet is open for longer.
  static constexpr std::int64_t longest_packing = 25 * microsecond;

  /// Sends the opening heartbeat. `capture` may be null; all else must outlive the stream.
  Stream(const Channel& channel, const MarketOptions& options, const Clock& clock, Capture* capture,
         Random random);

  /// Returns whether it arrives on either line.
  bool send(std::string_view message);
  /// Pillar's first message, which has a packet and a delivery flag to itself.
  bool send_reset(std::string_view message);
  /// Ends the packets that are open, so that their time is that of the message just sent.
  void flush();
  /// Says that the message just sent is a row of the tape.
  void print(const Print& print, const Unknowns& unknowns);
  /// `report` is told of each row from now on, as a venue tells the consolidated tapes.
  void report_to(std::function<void(const Print&)> report) { report_ = std::move(report); }
  /// Says that the message just sent changes a book.
  void change(const LevelChange& change) {
    if (keeps_changes_) {
      unwritten_changes_.push_back({change, clock_->now, messages_});
    }
  }
  /// Sends the packets and heartbeats that are due. Calling it more often changes no byte.
  void catch_up();
  /// Sends all that is left, the closing heartbeat, and the end of the session if there is one.
  void finish();

  [[nodiscard]] bool can_lose_messages() const noexcept { return options_->has_lasting_loss(); }
  /// Whether this message and all after it arrive.
  [[nodiscard]] bool is_whole_from(std::uint64_t sequence) const noexcept {
    return lost_.last() < sequence;
  }
  /// For Tables to take. `received` is final once `longest_packing` has passed and it has caught
  /// up.
  [[nodiscard]] std::deque<TrueTrade>& unwritten_trades() noexcept { return unwritten_trades_; }
  /// The same, for QuoteTables.
  [[nodiscard]] std::deque<TrueChange>& unwritten_changes() noexcept { return unwritten_changes_; }

  [[nodiscard]] const Channel& channel() const noexcept { return channel_; }
  /// Also the number of the last one sent.
  [[nodiscard]] std::uint64_t messages() const noexcept { return messages_; }
  [[nodiscard]] std::uint64_t trades() const noexcept { return trades_; }
  [[nodiscard]] std::uint64_t packets() const noexcept { return packets_; }
  [[nodiscard]] std::uint64_t lost_packets() const noexcept { return lost_packets_; }
  [[nodiscard]] const LostRanges& lost() const noexcept { return lost_; }

 private:
  struct Line {
    Random random;
    std::int64_t packing = 0;  ///< How long a packet stays open.
    std::size_t room = 0;      ///< For a packet's messages, in bytes.
    std::size_t number_in_capture = 0;
    std::int64_t last_arrival = 0;
    std::uint64_t bytes_sent = 0;

    // The open packet, if `count` is not 0.
    std::string body{};
    std::size_t count = 0;
    std::int64_t opened = 0;
    bool lost = false;
  };

  void pack(std::string_view message, Line& line, const Line& other);
  void close_packet(Line& line, Packet::Kind kind = Packet::Kind::data);
  void send_empty(Packet::Kind kind, std::int64_t time, double loss);
  void transmit(Line& line, Packet::Kind kind);

  Channel channel_;
  const MarketOptions* options_;
  const Clock* clock_;
  Capture* capture_;
  bool keeps_trades_;
  bool keeps_changes_;
  std::function<void(const Print&)> report_;
  std::array<Line, 2> lines_;
  std::deque<TrueTrade> unwritten_trades_;
  std::deque<TrueChange> unwritten_changes_;
  LostRanges lost_;
  std::int64_t last_active_ = 0;  ///< The time of the last message or heartbeat.
  std::uint64_t last_trade_received_ = 0;
  std::uint64_t messages_ = 0;
  std::uint64_t trades_ = 0;
  std::uint64_t packets_ = 0;
  std::uint64_t lost_packets_ = 0;
};

/// The stream whose next record in `unwritten` is the earliest, if that is before `horizon`. Ties
/// go to the first stream.
template <class Record>
[[nodiscard]] Stream* earliest_before(std::int64_t horizon, std::deque<Stream>& streams,
                                      std::deque<Record>& (Stream::*unwritten)() noexcept) {
  Stream* earliest = nullptr;
  for (Stream& stream : streams) {
    const std::deque<Record>& records = (stream.*unwritten)();
    if (!records.empty() && records.front().time < horizon) {
      horizon = records.front().time;
      earliest = &stream;
    }
  }
  return earliest;
}

}  // namespace tapeline::market
