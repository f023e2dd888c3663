#pragma once

#include <map>
#include <memory>

#include "feeds/wire/live/datagram_receiver.hpp"

namespace tapeline::feeds {

class XdpInterface;

/// Opens lines that are read through AF_XDP. Those of one interface share its rings, and so must be
/// read on one thread.
class XdpReceivers {
 public:
  /// As open_udp_receiver(). The endpoint must be IPv4, and name its interface. `buffer_size` is
  /// that of each ring that this line is the first to need.
  [[nodiscard]] std::unique_ptr<DatagramReceiver> open(const UdpEndpoint& endpoint,
                                                       std::size_t buffer_size);

  /// Throws FeedError, which says what is missing, unless this process could read every queue of
  /// the interface with rings of `buffer_size`. It attaches nothing.
  static void require_usable(const std::string& interface, std::size_t buffer_size);

 private:
  std::map<unsigned, std::weak_ptr<XdpInterface>> interfaces_;  // By index.
};

}  // namespace tapeline::feeds
