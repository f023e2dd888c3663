#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <tapeline/feeds/address.hpp>

#include "feeds/wire/capture/capture_reader.hpp"

namespace tapeline::feeds {

/// In ascending order of weight, so that the greatest of several stands for them all.
enum class Checksum : std::uint8_t { none, holds, fails };

struct Datagram {
  static constexpr std::string_view cut_by_snap_length =
      "the packet was cut by the capture's snap length";

  enum class Kind : std::uint8_t {
    udp,
    other,         ///< ARP, TCP, IGMP and so on.
    fragment,      ///< Kept until the rest has come.
    unknown_link,  ///< Its link type cannot be read.
    malformed,
  };

  Kind kind = Kind::other;
  /// Also for a malformed one, if its port is not 0. A fragment has the host, and has the port once
  /// the first piece has come.
  Address destination{};
  std::string_view payload{};
  std::string_view fault{};  ///< For a malformed one: a literal clause.
  std::uint64_t source = 0;  ///< The sending host. The halves of an IPv6 address are added.
  Checksum udp_checksum = Checksum::none;
  std::uint16_t udp_error = 0;    ///< By how much that is off, modulo 65,535.
  Checksum fcs = Checksum::none;  ///< Of its Ethernet frames.
  std::uint16_t protocol = 0;     ///< For `other`: its IP protocol or EtherType, if it has one.
};

/// Finds the UDP datagrams in the packets of one capture, inside any GRE, ERSPAN or VXLAN tunnel.
/// Any bytes are safe. It says which checksums fail, and leaves it to others to judge why.
class DatagramFinder {
 public:
  DatagramFinder();
  DatagramFinder(const DatagramFinder&) = delete;
  DatagramFinder& operator=(const DatagramFinder&) = delete;
  ~DatagramFinder();

  /// The payload is valid while the packet's bytes are, until the next call.
  [[nodiscard]] Datagram find(const CapturedPacket& packet);
  /// Counts packets that it was not shown, since fragments are kept for only so many.
  void pass_over(std::size_t packets) noexcept;

  /// Datagrams of which only some fragments have come.
  [[nodiscard]] std::uint64_t incomplete() const noexcept;

 private:
  class Fragments;
  std::unique_ptr<Fragments> fragments_;
};

}  // namespace tapeline::feeds
