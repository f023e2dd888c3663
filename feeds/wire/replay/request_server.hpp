#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "feeds/io/input/protocol.hpp"
#include "feeds/wire/live/udp_socket.hpp"
#include "feeds/wire/replay/message_log.hpp"

namespace tapeline::feeds {

/// Answers MoldUDP64 re-requests, as a venue's server does. Failures throw FeedError.
class RequestServer {
 public:
  RequestServer(const Address& address, std::string temp_dir);

  /// `line` is where the frame went in the capture.
  void keep(const Frame& frame, const Address& line);
  /// Answers some of those that have come, without waiting. Returns how many had.
  std::size_t serve();

  [[nodiscard]] const UdpSocket& socket() const noexcept { return socket_; }
  [[nodiscard]] std::uint64_t answered() const noexcept { return answered_; }

 private:
  UdpSocket socket_;
  std::string temp_dir_;
  std::map<Frame::Session, MessageLog> logs_;
  std::string reply_;
  std::uint64_t answered_ = 0;
};

}  // namespace tapeline::feeds
