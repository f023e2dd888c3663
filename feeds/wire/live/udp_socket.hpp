#pragma once

#include <cstddef>
#include <string_view>

#include <sys/socket.h>

#include "feeds/io/files/descriptor.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"

namespace tapeline::feeds {

/// An Address as the kernel takes it.
class SocketAddress {
 public:
  SocketAddress() = default;
  explicit SocketAddress(const Address& address) noexcept;

  [[nodiscard]] Address address() const noexcept;
  [[nodiscard]] const sockaddr_storage& storage() const noexcept { return storage_; }
  // NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast): how sockets take an address
  [[nodiscard]] sockaddr* get() noexcept { return reinterpret_cast<sockaddr*>(&storage_); }
  [[nodiscard]] const sockaddr* get() const noexcept {
    return reinterpret_cast<const sockaddr*>(&storage_);
  }
  // NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast)

  socklen_t size = sizeof(sockaddr_storage);

 private:
  sockaddr_storage storage_{};
};

/// A UDP socket that has to do with one endpoint, which its errors name. Failures throw FeedError.
class UdpSocket {
 public:
  explicit UdpSocket(UdpEndpoint endpoint);

  /// To receive what is sent to the endpoint, and nothing else.
  void listen();
  /// To exchange datagrams with it alone.
  void connect();
  /// To send to it, on its interface. `hops` is for a group.
  void prepare_to_send(int hops);
  /// Asks for this much, and returns what it got.
  std::size_t grow_receive_buffer(std::size_t bytes) noexcept;
  /// False, with errno set, if the kernel refuses.
  bool set(int level, int option, const auto& value) noexcept {
    return ::setsockopt(get(), level, option, &value, sizeof(value)) == 0;
  }

  /// It waits for room.
  void send(std::string_view datagram) const;

  [[nodiscard]] int get() const noexcept { return socket_.get(); }
  /// After listen(), with the port that it has.
  [[nodiscard]] const Address& address() const noexcept { return endpoint_.address; }
  /// From errno.
  [[nodiscard, gnu::cold]] FeedError error(std::string_view action) const;

  /// 0 if the endpoint names none.
  [[nodiscard]] unsigned interface_index() const;

 private:
  [[nodiscard]] bool join_group(int level);
  void keep_to_interface();

  UdpEndpoint endpoint_;
  SocketAddress target_;
  Descriptor socket_;
};

}  // namespace tapeline::feeds
