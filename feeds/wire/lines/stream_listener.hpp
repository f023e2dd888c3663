#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <tapeline/core/status.hpp>
#include <tapeline/feeds/address.hpp>

#include "feeds/io/input/postponed.hpp"
#include "feeds/io/input/protocol.hpp"
#include "feeds/wire/lines/stream_watcher.hpp"

namespace tapeline::feeds {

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
  /// Who is to see the stream's packets, if anyone. It may be asked before on_open().
  [[nodiscard]] virtual StreamWatcher* watcher_of(std::size_t /*stream*/) { return nullptr; }
  /// As an ArbiterListener's.
  virtual void on_session_start(std::size_t /*stream*/, const Frame::Session& /*name*/) {}
  virtual void on_session_end(std::size_t /*stream*/) {}
  /// `now` is when the messages could be handed on, on the clock that receive() was given. It is
  /// past their arrival if they waited behind a gap, and for one stream never goes back.
  virtual void on_messages(std::size_t stream, const Delivery& delivery, std::int64_t now) = 0;
  /// Whether a message that it has been given says that its channel's day is over.
  [[nodiscard]] virtual bool is_close(std::size_t /*stream*/, std::string_view /*message*/) const {
    return false;
  }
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

}  // namespace tapeline::feeds
