#pragma once

// The programs that an XdpFilter loads, and the layout of their maps.

#include <cstdint>

#include <arpa/inet.h>

#include <tapeline/feeds/address.hpp>

#include "feeds/wire/xdp/bpf_assembler.hpp"

namespace tapeline::feeds::bpf {

/// Both are in the network's byte order.
struct AddressKey {
  explicit AddressKey(const Address& address) noexcept
      : host(htonl(static_cast<std::uint32_t>(address.low))), port(htons(address.port)) {}

  std::uint32_t host;
  std::uint32_t port;
};

struct AddressEntry {
  std::uint64_t frames = 0;
  std::uint64_t source = 0;  ///< 0 for any.
  std::uint64_t log = 0;     ///< The index of its NoticeLog, from 1.
};

/// What the fragments of one datagram have in common.
struct FragmentKey {
  std::uint32_t source;
  std::uint32_t host;
  std::uint32_t id;
};

struct Maps {
  Descriptor addresses;  ///< An AddressEntry for each AddressKey.
  Descriptor sockets;    ///< The AF_XDP socket of each queue.
  /// By FragmentKey: the ticket of a datagram whose first fragment has come, or 0 if its last has.
  /// A ticket has the datagram's Fingerprint above the index of its log.
  Descriptor fragments;
  /// NoticeLogs. The first has only a count, of all notices and all datagrams that reach a socket.
  Descriptor logs;
};

/// For the interface. It sends a datagram to a ring, or else writes a notice of it.
[[nodiscard]] Assembler filter_program(const Maps& maps);
/// For each line's socket, since the interface never sees what this host sends to itself.
[[nodiscard]] Assembler socket_program(const Maps& maps);

}  // namespace tapeline::feeds::bpf
