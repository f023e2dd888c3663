#pragma once

#include <cstdint>
#include <string>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"

namespace tapeline::feeds {

/// From errno, with what to do about it.
[[nodiscard, gnu::cold]] FeedError xdp_error(const std::string& interface, std::string_view action);

/// The XDP program of one interface. It sends the UDP datagrams of some addresses to AF_XDP
/// sockets, and leaves all else to the kernel: other traffic, and fragments and frames too long for
/// a ring.
///
/// It is attached by a BPF link, which the kernel undoes when the process ends, however that is.
class XdpFilter {
 public:
  /// What it puts in front of each frame.
  struct Stamp {
    std::int64_t time = 0;     ///< On the steady clock.
    std::uint64_t number = 0;  ///< Among the frames of its address, from 0.
  };

  static constexpr std::size_t most_addresses = 4096;
  static constexpr unsigned most_queues = 256;
  static constexpr std::size_t longest_frame = 1776;

  /// Loads it, and does not attach it yet. All failures throw FeedError.
  explicit XdpFilter(std::string interface);

  void attach(unsigned interface_index);
  void add_queue(unsigned queue, int xdp_socket);
  /// It must be IPv4.
  void add_address(const UdpEndpoint& endpoint);

  /// How many frames of an address it has sent towards a socket.
  [[nodiscard]] std::uint64_t frames_of(const Address& address) const noexcept;
  /// Whether the driver runs it, and not the kernel after it has made a socket buffer.
  [[nodiscard]] bool is_in_driver() const noexcept { return is_in_driver_; }

 private:
  std::string interface_;
  Descriptor addresses_;
  Descriptor sockets_;
  Descriptor program_;
  Descriptor link_;
  bool is_in_driver_ = false;
};

}  // namespace tapeline::feeds
