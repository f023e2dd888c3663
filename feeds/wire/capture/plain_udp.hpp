#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/wire/capture/capture_reader.hpp"
#include "feeds/wire/capture/checksums.hpp"
#include "feeds/wire/capture/link_layer.hpp"
#include "feeds/wire/capture/tunnels.hpp"

namespace tapeline::feeds {

/// What nearly every packet of a feed is: one whole and sound UDP datagram, straight inside an IPv4
/// header that has no options, and with no FCS after it.
struct PlainUdp {
  /// Header prediction: false for any other packet, which a DatagramFinder must dissect.
  [[nodiscard, gnu::always_inline]] bool read(const CapturedPacket& packet) noexcept {
    constexpr std::size_t ip_header = 20;
    constexpr std::size_t headers = ip_header + 8;
    const LinkPayload carried = link_payload(packet.interface->link_type, packet.bytes);
    const std::string_view ip = carried.bytes;
    if (carried.kind != LinkPayload::Kind::ipv4 || ip.size() < headers) {
      return false;
    }
    const std::size_t size = wire::big<std::uint16_t>(ip, 2);
    // These are the fragment's flag and offset, and the protocol.
    const bool is_whole_udp = (wire::big<std::uint32_t>(ip, 6) & 0x3fff'00ffU) == 17;
    if (ip[0] != 0x45 || !is_whole_udp || size < headers || size > ip.size() ||
        wire::big<std::uint16_t>(ip, 24) != size - ip_header ||
        may_end_in_fcs(carried.frame, ip.size() - size)) {
      return false;
    }
    source = wire::big<std::uint32_t>(ip, 12);
    host = wire::big<std::uint32_t>(ip, 16);
    port = wire::big<std::uint16_t>(ip, 22);
    has_checksum = wire::big<std::uint16_t>(ip, 26) != 0;
    payload = {ip.data() + headers, size - headers};
    return !is_vxlan(port, payload) &&
           (!has_checksum ||
            udp_error({ip.data() + 12, 8}, {ip.data() + ip_header, size - ip_header}) == 0);
  }

  [[nodiscard]] Datagram datagram() const noexcept {
    return {.kind = Datagram::Kind::udp,
            .destination = Address::ipv4(host, port),
            .payload = payload,
            .source = source,
            .udp_checksum = has_checksum ? Checksum::holds : Checksum::none};
  }

  std::string_view payload;
  std::uint32_t source = 0;
  std::uint32_t host = 0;
  std::uint16_t port = 0;
  bool has_checksum = false;
};

}  // namespace tapeline::feeds
