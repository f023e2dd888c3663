#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/xdp/bpf_programs.hpp"
#include "feeds/wire/xdp/notices.hpp"

namespace tapeline::feeds {

/// From errno, with what to do about it.
[[nodiscard, gnu::cold]] FeedError xdp_error(const std::string& interface, std::string_view action);

/// The XDP program of one interface. It sends the UDP datagrams of some addresses to AF_XDP
/// sockets, and leaves all else to the kernel: other traffic, and fragments and frames too long for
/// a ring. It writes a notice of each datagram of those addresses that it leaves.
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
  /// It must be IPv4. The log lasts as long as the filter.
  const NoticeLog& add_address(const UdpEndpoint& endpoint);
  void watch_socket(int socket);

  /// It rises with each notice, and just before a watched socket gets a datagram.
  [[nodiscard]] std::uint64_t socket_events() const noexcept {
    // Acquire pairs with the program's atomic add: the count of a notice's own log rose before it.
    return logs_->count.load(std::memory_order_acquire);
  }

  /// How many frames of an address it has sent towards a socket.
  [[nodiscard]] std::uint64_t frames_of(const Address& address) const noexcept;
  /// Whether the driver runs it, and not the kernel after it has made a socket buffer.
  [[nodiscard]] bool is_in_driver() const noexcept { return is_in_driver_; }

 private:
  struct Unmap {
    void operator()(NoticeLog* logs) const noexcept;
  };

  std::string interface_;
  bpf::Maps maps_;
  std::unique_ptr<NoticeLog, Unmap> logs_;
  std::size_t addresses_ = 0;
  Descriptor program_;
  Descriptor socket_program_;
  Descriptor link_;
  bool is_in_driver_ = false;
};

}  // namespace tapeline::feeds
