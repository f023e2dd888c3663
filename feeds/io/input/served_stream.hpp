#pragma once

// What a venue's code is given to answer as that venue's recovery server would, from a capture.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/protocol.hpp>

namespace tapeline::feeds {

/// The present state of one session, from which snapshots are made.
class MarketImage {
 public:
  MarketImage() = default;
  MarketImage(const MarketImage&) = delete;
  MarketImage& operator=(const MarketImage&) = delete;
  virtual ~MarketImage() = default;

  /// Each message in its turn, from the first. Any bytes must be safe.
  virtual void add(std::string_view message) = 0;
  /// Messages that may soon be added. They may be any bytes, and may never come.
  virtual void prefetch(std::span<const std::string_view> /*messages*/) const noexcept {}
  /// Those that a snapshot holds, in its order.
  [[nodiscard]] virtual std::vector<std::string> messages() const = 0;
};

/// One session of a capture, as far as it has been due.
class ServedStream {
 public:
  ServedStream() = default;
  ServedStream(const ServedStream&) = delete;
  ServedStream& operator=(const ServedStream&) = delete;
  virtual ~ServedStream() = default;

  /// Consecutive messages that fit `size` with two more bytes for each, or else one. There are none
  /// if it lacks the first. They are valid until the next call.
  [[nodiscard]] virtual std::span<const std::string_view> read(std::uint64_t first,
                                                               std::uint64_t most,
                                                               std::size_t size) = 0;
  /// For a server that answers on a group.
  virtual void send_to_group(std::string packet) = 0;

  Frame::Session session{};
  std::string reset{};    ///< The message that started its numbers, if the transport has one.
  std::uint64_t end = 1;  ///< One past its highest number.
  std::int64_t sent = 0;  ///< The latest send time.
  std::uint64_t group_sequence = 1;    ///< For a group that has numbers of its own.
  const MarketImage* image = nullptr;  ///< Null unless it is kept for snapshots.
  std::uint64_t image_next = 1;        ///< The first message that the image does not reflect.
};

/// One client, as a server sees it.
struct Caller {
  std::span<ServedStream* const> streams{};  ///< Those of this service, with the latest last.
  /// Sends a datagram, or bytes. False if the client has too many waiting already.
  std::function<bool(std::string_view)> send{};
  bool is_tcp = false;
  bool is_answered = false;
  bool is_dismissed = false;  ///< Its connection is closed once all has been sent.
};

/// Answers the request that the bytes begin with, and returns its size. That is 0 if they do not
/// begin with a whole request of this service. Any bytes must be safe.
using Serve = std::size_t (*)(std::string_view bytes, Caller& caller);

}  // namespace tapeline::feeds
