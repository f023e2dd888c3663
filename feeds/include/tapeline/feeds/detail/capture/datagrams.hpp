#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <tapeline/feeds/detail/capture/address.hpp>
#include <tapeline/feeds/detail/capture/capture_reader.hpp>

namespace tapeline::feeds {

struct Datagram {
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
};

/// Finds the UDP datagrams in the packets of one capture. Any bytes are safe.
class DatagramFinder {
 public:
  DatagramFinder();
  DatagramFinder(const DatagramFinder&) = delete;
  DatagramFinder& operator=(const DatagramFinder&) = delete;
  ~DatagramFinder();

  /// The payload is valid while the packet's bytes are, until the next call.
  [[nodiscard]] Datagram find(const CapturedPacket& packet);
  /// Datagrams of which only some fragments have come.
  [[nodiscard]] std::uint64_t incomplete() const noexcept;

 private:
  class Fragments;
  std::unique_ptr<Fragments> fragments_;
};

}  // namespace tapeline::feeds
