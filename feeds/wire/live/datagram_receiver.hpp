#pragma once

// Where a live feed's datagrams come from: a kernel socket, or an AF_XDP ring.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tapeline/core/doorbell.hpp>
#include <tapeline/feeds/address.hpp>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {

struct ReceivedDatagram {
  std::string_view bytes{};
  std::int64_t time = 0;  ///< Nanoseconds UTC.
};

/// Threads: one.
class DatagramReceiver {
 public:
  struct Batch {
    std::span<const ReceivedDatagram> datagrams{};  ///< Valid until the next receive().
    bool drained = true;  ///< Nothing that had come before the call is left.
  };

  DatagramReceiver() = default;
  DatagramReceiver(const DatagramReceiver&) = delete;
  DatagramReceiver& operator=(const DatagramReceiver&) = delete;
  virtual ~DatagramReceiver() = default;

  /// It never waits or allocates. `now` is for a datagram that has no time of its own.
  [[nodiscard]] virtual Batch receive(std::int64_t now) = 0;

  [[nodiscard]] virtual Address address() const noexcept = 0;
  /// Datagrams that there was no room for: up to the last that was received, and up to now.
  [[nodiscard]] virtual std::uint64_t drops_seen() const noexcept = 0;
  [[nodiscard]] virtual std::uint64_t drops_in_all() const noexcept = 0;
  /// As near to that as a running feed can afford to learn after each burst.
  [[nodiscard]] virtual std::uint64_t drops_lately() const noexcept { return drops_in_all(); }
  /// As near as it knows with no system call. Its doorbell rings when this rises by itself.
  [[nodiscard]] virtual std::uint64_t drops_known() const noexcept { return drops_seen(); }
  /// Of the drops, those that were for a bad checksum.
  [[nodiscard]] virtual std::uint64_t damaged() const noexcept { return 0; }
  /// What can wait to be received, in bytes.
  [[nodiscard]] virtual std::size_t buffer_size() const noexcept = 0;
  /// While it is watched, receive() does no work unless it has rung.
  [[nodiscard]] virtual Doorbell& doorbell() noexcept = 0;
  /// How it receives, for a user to read. Empty for a kernel socket.
  [[nodiscard]] virtual std::string_view mode() const noexcept { return {}; }
};

struct UdpEndpoint {
  Address address{};
  /// A name or an IPv4 address. Without one, the routing table chooses.
  std::string interface{};
  /// For a group: the only host whose datagrams are wanted. Its port is not used.
  std::optional<Address> source{};
  /// For AF_XDP: the one receive queue of the interface to read. Without it, all are read.
  std::optional<unsigned> queue{};
};

/// Binds a kernel socket, and joins the address if it is a group. A port of 0 takes a free one.
/// Throws FeedError.
[[nodiscard]] std::unique_ptr<DatagramReceiver> open_udp_receiver(const UdpEndpoint& endpoint,
                                                                  std::size_t buffer_size);

/// "HOST:PORT", where the host may also be a name. Throws FeedError, which begins with `place`.
[[nodiscard]] Address resolve_address(std::string_view place, std::string_view text);

}  // namespace tapeline::feeds
