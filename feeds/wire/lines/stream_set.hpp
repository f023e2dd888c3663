#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <tapeline/core/status.hpp>
#include <tapeline/feeds/address.hpp>
#include <tapeline/feeds/stream_report.hpp>

#include "feeds/io/input/postponed.hpp"
#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

struct Line;
class Workers;

/// Who is told what a StreamSet finds. Streams are numbered from 0 as they are opened.
///
/// Threads: while a stream's Postponed is on, the calls about it come from any thread, beside those
/// about other streams.
class StreamListener {
 public:
  StreamListener() = default;
  StreamListener(const StreamListener&) = delete;
  StreamListener& operator=(const StreamListener&) = delete;
  virtual ~StreamListener() = default;

  /// Before anything else about the stream. Among the lines known by then, `input` is the first
  /// that carries one, and `address` is the lowest.
  virtual void on_open(std::size_t stream, const Transport& transport, FeedInput& input,
                       const Address& address, Postponed& postponed) = 0;
  /// As an ArbiterListener's.
  virtual void on_session_start(std::size_t /*stream*/, const Frame::Session& /*name*/) {}
  virtual void on_session_end(std::size_t /*stream*/) {}
  /// `now` is when the messages could be handed on, on the clock that receive() was given. It is
  /// past their arrival if they waited behind a gap, and for one stream never goes back.
  virtual void on_messages(std::size_t stream, const Delivery& delivery, std::int64_t now) = 0;
  /// Messages before the next may be lost: a gap was given up, or an unnumbered packet was bad.
  virtual void on_gap(std::size_t stream) = 0;
  /// Follows on_gap() where the numbers are known.
  virtual void on_loss(std::size_t /*stream*/, const Status& /*loss*/) {}
  /// Messages that will probably be handed on soon.
  virtual void on_upcoming(std::size_t /*stream*/,
                           std::span<const std::string_view> /*messages*/) noexcept {}
  /// Every stream has taken its batch. Nothing that came after `failed_at` counts.
  virtual void on_caught_up(Turn /*failed_at*/) {}
};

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
  void receive(Line& line, std::string_view datagram, const Arrival& arrival, std::int64_t now);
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
  /// How many of an input's datagrams belonged to no stream.
  [[nodiscard]] std::uint64_t skipped(const FeedInput& input) const noexcept;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
