#include "feeds/wire/live/udp_socket.hpp"

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <set>
#include <system_error>
#include <utility>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {
namespace {

std::string_view remedy_for(int error) {
  switch (error) {
    case EADDRINUSE:
      return "Another program has the port. End it, or choose another.";
    case EADDRNOTAVAIL:
      return "Give a multicast group, or an address of this host.";
    case ENODEV:
    case ENETUNREACH:
    case EHOSTUNREACH:
      return "Name the interface with ,iface=NAME, or add a route.";
    case EACCES:
    case EPERM:
      return "Check the firewall, and use a port above 1023.";
    case ENOBUFS:
      return "Raise net.ipv4.igmp_max_memberships and net.core.optmem_max.";
    case EMFILE:
    case ENFILE:
      return "Raise the limit on open files (ulimit -n), since each line has a socket.";
    default:
      return "Check the address and the interface.";
  }
}

template <class Native>
Native copy_as(const void* bytes) noexcept {
  Native native{};
  std::memcpy(&native, bytes, sizeof(native));
  return native;
}

}  // namespace

SocketAddress::SocketAddress(const Address& address) noexcept {
  const auto keep = [this](const auto& native) {
    size = sizeof(native);
    std::memcpy(&storage_, &native, size);
  };
  if (address.is_ipv4()) {
    keep(sockaddr_in{.sin_family = AF_INET,
                     .sin_port = htons(address.port),
                     .sin_addr = {htonl(static_cast<std::uint32_t>(address.low))},
                     .sin_zero = {}});
    return;
  }
  std::array<char, 16> host{};
  wire::put_big(wire::put_big(host.data(), address.high), address.low);
  keep(sockaddr_in6{.sin6_family = AF_INET6,
                    .sin6_port = htons(address.port),
                    .sin6_flowinfo = 0,
                    .sin6_addr = copy_as<in6_addr>(host.data()),
                    .sin6_scope_id = 0});
}

Address SocketAddress::address() const noexcept {
  if (storage_.ss_family == AF_INET) {
    const auto native = copy_as<sockaddr_in>(&storage_);
    return Address::ipv4(ntohl(native.sin_addr.s_addr), ntohs(native.sin_port));
  }
  const auto native = copy_as<sockaddr_in6>(&storage_);
  const auto host = copy_as<std::array<char, 16>>(&native.sin6_addr);
  return {wire::big<std::uint64_t>(host.data()), wire::big<std::uint64_t>(&host[8]),
          ntohs(native.sin6_port)};
}

UdpSocket::UdpSocket(UdpEndpoint endpoint)
    : endpoint_(std::move(endpoint)),
      target_(endpoint_.address),
      socket_(::socket(target_.get()->sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  if (!socket_.is_open()) {
    throw error("make a socket");
  }
}

void UdpSocket::listen() {
  const int level = address().is_ipv4() ? IPPROTO_IP : IPPROTO_IPV6;
  if (address().is_multicast()) {
    set(SOL_SOCKET, SO_REUSEADDR, 1);
  } else {
    keep_to_interface();
  }
  // Or else it would also get the groups that other sockets on its port have joined.
  set(level, address().is_ipv4() ? IP_MULTICAST_ALL : IPV6_MULTICAST_ALL, 0);
  if (::bind(get(), target_.get(), target_.size) != 0 ||
      ::getsockname(get(), target_.get(), &target_.size) != 0) {
    throw error("listen");
  }
  endpoint_.address = target_.address();
  if (address().is_multicast() && !join_group(level)) {
    throw error("join the group");
  }
}

bool UdpSocket::join_group(int level) {
  if (!endpoint_.source) {
    return set(level, MCAST_JOIN_GROUP, group_req{interface_index(), target_.storage()});
  }
  return set(level, MCAST_JOIN_SOURCE_GROUP,
             group_source_req{interface_index(), target_.storage(),
                              SocketAddress(*endpoint_.source).storage()});
}

void UdpSocket::connect() {
  if (::connect(get(), target_.get(), target_.size) != 0) {
    throw error("reach it");
  }
}

void UdpSocket::prepare_to_send(int hops) {
  if (!address().is_multicast()) {
    keep_to_interface();
    return;
  }
  const auto index = static_cast<int>(interface_index());
  if (!(address().is_ipv4() ? set(IPPROTO_IP, IP_MULTICAST_IF, ip_mreqn{{}, {}, index}) &&
                                  set(IPPROTO_IP, IP_MULTICAST_TTL, hops)
                            : set(IPPROTO_IPV6, IPV6_MULTICAST_IF, index) &&
                                  set(IPPROTO_IPV6, IPV6_MULTICAST_HOPS, hops))) {
    throw error("send");
  }
}

// The kernel doubles the size for its own records, and reports that.
std::size_t UdpSocket::grow_receive_buffer(std::size_t bytes) noexcept {
  int size = static_cast<int>(std::min<std::size_t>(bytes, INT_MAX / 2));
  if (!set(SOL_SOCKET, SO_RCVBUFFORCE, size)) {
    set(SOL_SOCKET, SO_RCVBUF, size);
  }
  socklen_t length = sizeof(size);
  ::getsockopt(get(), SOL_SOCKET, SO_RCVBUF, &size, &length);
  return static_cast<std::size_t>(size) / 2;
}

// It is not connected, so it is no error that nobody listens.
void UdpSocket::send(std::string_view datagram) const {
  while (::sendto(get(), datagram.begin(), datagram.size(), 0, target_.get(), target_.size) < 0) {
    if (errno != EINTR) {
      throw error("send");
    }
  }
}

FeedError UdpSocket::error(std::string_view action) const {
  const int cause = errno;
  return FeedError{fmt::format("udp://{}: cannot {}: {}. {}", address().text(), action,
                               std::generic_category().message(cause), remedy_for(cause))};
}

void UdpSocket::keep_to_interface() {
  if (!endpoint_.interface.empty() && !set(SOL_SOCKET, SO_BINDTOIFINDEX, interface_index())) {
    throw error("keep to " + endpoint_.interface);
  }
}

unsigned UdpSocket::interface_index() const {
  const std::string& wanted = endpoint_.interface;
  if (wanted.empty()) {
    return 0;
  }
  // Each of these calls opens a descriptor, and may find none free.
  if (const unsigned index = ::if_nametoindex(wanted.c_str()); index != 0) {
    return index;
  }
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) {
    throw error("look for the interface");
  }
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, ::freeifaddrs);
  std::set<std::string> names;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr != nullptr && one->ifa_addr->sa_family == AF_INET &&
        copy_as<sockaddr_in>(one->ifa_addr).sin_addr.s_addr == ::inet_addr(wanted.c_str())) {
      return ::if_nametoindex(one->ifa_name);
    }
    names.insert(one->ifa_name);
  }
  throw FeedError(fmt::format("udp://{}: there is no interface {}. This host has {}.",
                              address().text(), excerpt(wanted), fmt::join(names, ", ")));
}

Address resolve_address(std::string_view place, std::string_view text) {
  if (const std::optional<Address> address = Address::parse(text)) {
    return *address;
  }
  const std::size_t colon = std::min(text.rfind(':'), text.size());
  const std::string host(text.substr(0, colon));
  const std::optional<Address> port = Address::parse(fmt::format("0.0.0.0{}", text.substr(colon)));
  // The resolver would take 239.1.1 for 239.1.0.1.
  if (!port || host.find_first_not_of("0123456789.") == std::string::npos) {
    throw FeedError(
        fmt::format("{}: {} is not HOST:PORT, as in 233.54.12.111:26477.", place, excerpt(text)));
  }
  addrinfo hints{};
  hints.ai_family = AF_INET;
  addrinfo* first = nullptr;
  if (const int failure = ::getaddrinfo(host.c_str(), nullptr, &hints, &first); failure != 0) {
    throw FeedError(fmt::format("{}: cannot find the host {}: {}. Give its address.", place,
                                excerpt(host), ::gai_strerror(failure)));
  }
  const auto native = copy_as<sockaddr_in>(first->ai_addr);
  ::freeaddrinfo(first);
  return Address::ipv4(ntohl(native.sin_addr.s_addr), port->port);
}

}  // namespace tapeline::feeds
