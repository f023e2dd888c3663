#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <tapeline/feeds/address.hpp>
#include <tapeline/feeds/stream_report.hpp>

#include "feeds/wire/lines/stream_batches.hpp"
#include "feeds/wire/lines/stream_listener.hpp"

namespace tapeline::feeds {

/// Sorts the datagrams of some captures into streams. It finds out which addresses are lines of one
/// stream, and delivers each stream's messages once and in sequence.
///
/// Threads: one.
class StreamSet {
 public:
  struct Options {
    std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
    /// As a LineArbiter's. With none, lines are waited for as they would be live.
    std::optional<std::chrono::nanoseconds> longest_lag = std::chrono::seconds(16);
    /// How many inputs there are. One that has yet to begin may hold another line of a new stream.
    std::size_t captures = 1;
    Workers* workers = nullptr;  ///< Those that take the batches, if any.
  };

  /// The listener must outlive it.
  StreamSet(const Options& options, StreamListener& listener);
  StreamSet(const StreamSet&) = delete;
  StreamSet& operator=(const StreamSet&) = delete;
  ~StreamSet();

  /// From now on packets may be set aside in batches, so their bytes must last until catch_up().
  void use_batches() noexcept;
  /// `now` is the arrival's time with its input's clock_offset, and never goes back. Returns the
  /// datagram's line, or null if it has none.
  Line* receive(const Address& destination, std::string_view datagram, const Arrival& arrival,
                std::int64_t now);
  /// The same, and quicker, for another datagram of that input and address.
  void receive(Line& line, std::string_view datagram, const Arrival& arrival, std::int64_t now) {
    if (open_batches_ != nullptr && line.batch != nullptr && !open_batches_->is_full()) [[likely]] {
      open_batches_->add(*line.batch, line, datagram, arrival, now);
    } else {
      examine(line, datagram, arrival, now);
    }
  }
  /// For one that a raw recording says was recovered, for the line at `destination`.
  void receive_reply(const Address& destination, std::string_view datagram, const Arrival& arrival,
                     std::int64_t now);
  /// For a datagram that was damaged below the transport. `fault` is a clause.
  void receive_damaged(const Address& destination, std::string_view fault, const Arrival& arrival);
  /// The input has no more datagrams.
  void end_capture(const FeedInput& input);
  /// Sets the streams to work on their batches. Only wait() or catch_up() may follow.
  void start();
  /// After it the streams may be looked at, though not all that they found has been told.
  void wait() noexcept;
  /// Has the batches taken, whether they were started or not.
  void catch_up();
  /// Delivers all that it holds, and adds gaps, malformed packets and addresses that carry no
  /// known feed to the inputs' findings.
  void finish();

  [[nodiscard]] std::size_t size() const noexcept;
  [[nodiscard]] StreamReport report(std::size_t stream) const;
  /// When the latest packet of any of its lines came.
  [[nodiscard]] std::int64_t last_heard(std::size_t stream) const;
  /// The name in its first packet. A stream that has no numbers never starts a session.
  [[nodiscard]] Frame::Session first_session(std::size_t stream) const;
  /// How many of an input's datagrams belonged to no stream.
  [[nodiscard]] std::uint64_t skipped(const FeedInput& input) const noexcept;

 private:
  class State;

  void examine(Line& line, std::string_view datagram, Arrival arrival, std::int64_t now);

  std::unique_ptr<State> state_;
  StreamBatches* open_batches_ = nullptr;  // The state's, as of the last datagram that it took.
};

}  // namespace tapeline::feeds
