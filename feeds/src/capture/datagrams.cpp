#include <algorithm>

#include <tapeline/feeds/detail/capture/datagrams.hpp>
#include <tapeline/feeds/detail/wire.hpp>

#include "capture/fragments.hpp"
#include "capture/link_layer.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t ipv4_header_size = 20;
constexpr std::size_t ipv6_header_size = 40;
constexpr std::size_t udp_header_size = 8;

// IP protocol numbers.
constexpr std::uint8_t hop_by_hop_options = 0;
constexpr std::uint8_t udp = 17;
constexpr std::uint8_t routing_header = 43;
constexpr std::uint8_t fragment_header = 44;
constexpr std::uint8_t authentication_header = 51;
constexpr std::uint8_t destination_options = 60;

/// What follows the IP headers.
struct IpPayload {
  std::string_view at_hand;  ///< It may stop short, or run on into padding and trailers.
  std::size_t declared = 0;
};

/// Counts the packets of a capture, and holds the fragments among them.
struct Pieces {
  Reassembler reassembler;
  std::uint64_t packets = 0;
};

Datagram malformed(std::string_view fault, Address destination = {}) noexcept {
  return {.kind = Datagram::Kind::malformed, .destination = destination, .fault = fault};
}

Datagram ends_early(const CapturedPacket& packet, Address destination = {}) noexcept {
  return malformed(packet.bytes.size() < packet.wire_size
                       ? "the packet was cut by the capture's snap length"
                       : "the packet is shorter than its headers say",
                   destination);
}

/// An IP length of 0 is left by segmentation offload and jumbograms, and stands for all there is.
std::size_t ip_size(std::size_t declared, std::string_view ip,
                    const CapturedPacket& packet) noexcept {
  if (declared != 0) [[likely]] {
    return declared;
  }
  return ip.size() + std::max<std::size_t>(packet.wire_size, packet.bytes.size()) -
         packet.bytes.size();
}

[[gnu::always_inline]] inline Datagram read_udp(IpPayload ip, Address destination,
                                                const CapturedPacket& packet) noexcept {
  if (ip.declared < udp_header_size) [[unlikely]] {
    return malformed("the IP length leaves no room for a UDP header");
  }
  if (ip.at_hand.size() < udp_header_size) [[unlikely]] {
    destination.port = ip.at_hand.size() < 4 ? 0 : wire::big<std::uint16_t>(ip.at_hand, 2);
    return ends_early(packet, destination);
  }
  destination.port = wire::big<std::uint16_t>(ip.at_hand, 2);
  const std::size_t length = wire::big<std::uint16_t>(ip.at_hand, 4);
  const std::size_t size = length == 0 ? ip.declared : length;
  if (size < udp_header_size || size > ip.declared) [[unlikely]] {
    return malformed("the UDP length does not fit the IP length", destination);
  }
  if (size > ip.at_hand.size()) [[unlikely]] {
    return ends_early(packet, destination);
  }
  return {.kind = Datagram::Kind::udp,
          .destination = destination,
          .payload = {ip.at_hand.data() + udp_header_size, size - udp_header_size}};
}

/// `fragment` has all but its bytes.
[[gnu::noinline]] Datagram read_fragment(IpPayload ip, Fragment fragment,
                                         const CapturedPacket& packet, Pieces& pieces) {
  Address destination = fragment.key.destination;
  if (fragment.offset == 0 && ip.at_hand.size() >= 4) {
    destination.port = wire::big<std::uint16_t>(ip.at_hand, 2);
  }
  if (ip.declared > ip.at_hand.size()) {
    return ends_early(packet, destination);
  }
  fragment.bytes = ip.at_hand.substr(0, ip.declared);
  if (!fragment.is_possible()) {
    return malformed("an IP fragment has an impossible size or offset", destination);
  }
  const auto [whole, port] = pieces.reassembler.add(fragment, {packet.time, pieces.packets});
  if (whole) {
    return read_udp({*whole, whole->size()}, destination, packet);
  }
  destination.port = port;
  return {.kind = Datagram::Kind::fragment, .destination = destination};
}

Datagram read_ipv4(std::string_view ip, const CapturedPacket& packet, Pieces& pieces) {
  if (ip.size() < ipv4_header_size) [[unlikely]] {
    return ends_early(packet);
  }
  if (wire::big<std::uint8_t>(ip, 9) != udp) {
    return {};
  }
  const auto first = wire::big<std::uint8_t>(ip, 0);
  const std::size_t header_size = (first & 0x0fU) * 4;
  const std::size_t size = ip_size(wire::big<std::uint16_t>(ip, 2), ip, packet);
  if (first >> 4U != 4 || header_size < ipv4_header_size || size < header_size) [[unlikely]] {
    return malformed("the IPv4 header has an impossible version or length");
  }
  if (ip.size() < header_size) [[unlikely]] {
    return ends_early(packet);
  }
  const IpPayload payload{{ip.data() + header_size, ip.size() - header_size}, size - header_size};
  const Address destination = Address::ipv4(wire::big<std::uint32_t>(ip, 16), 0);
  const auto place = wire::big<std::uint16_t>(ip, 6);
  if ((place & 0x3fffU) == 0) [[likely]] {
    return read_udp(payload, destination, packet);
  }
  return read_fragment(payload,
                       {.key = {Address::ipv4(wire::big<std::uint32_t>(ip, 12), 0), destination,
                                wire::big<std::uint16_t>(ip, 4)},
                        .offset = (place & 0x1fffU) * Fragment::unit,
                        .is_last = (place & 0x2000U) == 0},
                       packet, pieces);
}

Address ipv6_host(std::string_view ip, std::size_t at) noexcept {
  return {wire::big<std::uint64_t>(ip, at), wire::big<std::uint64_t>(ip, at + 8)};
}

constexpr bool is_extension(std::uint8_t protocol) noexcept {
  return protocol == hop_by_hop_options || protocol == routing_header ||
         protocol == fragment_header || protocol == authentication_header ||
         protocol == destination_options;
}

std::size_t extension_size(std::uint8_t protocol, std::size_t length_field) noexcept {
  if (protocol == fragment_header) {
    return 8;
  }
  return protocol == authentication_header ? (length_field + 2) * 4 : (length_field + 1) * 8;
}

[[gnu::noinline]] Datagram read_ipv6(std::string_view ip, const CapturedPacket& packet,
                                     Pieces& pieces) {
  if (ip.size() < ipv6_header_size) {
    return ends_early(packet);
  }
  if (wire::big<std::uint8_t>(ip, 0) >> 4U != 6) {
    return malformed("the IPv6 header has the wrong version");
  }
  IpPayload payload{ip.substr(ipv6_header_size)};
  payload.declared = ip_size(wire::big<std::uint16_t>(ip, 4), payload.at_hand, packet);
  const Address destination = ipv6_host(ip, 24);
  auto protocol = wire::big<std::uint8_t>(ip, 6);
  while (is_extension(protocol)) {
    const std::string_view header = payload.at_hand;
    const std::size_t size =
        extension_size(protocol, header.size() < 2 ? 0 : wire::big<std::uint8_t>(header, 1));
    if (size > header.size()) {
      return ends_early(packet);
    }
    if (size > payload.declared) {
      return malformed("an IPv6 extension header runs past the IP length");
    }
    payload = {header.substr(size), payload.declared - size};
    const unsigned place = protocol == fragment_header ? wire::big<std::uint16_t>(header, 2) : 0U;
    protocol = wire::big<std::uint8_t>(header, 0);
    if ((place & 0xfff9U) != 0) {
      const Fragment fragment{
          .key = {ipv6_host(ip, 8), destination, wire::big<std::uint32_t>(header, 4)},
          .offset = place & 0xfff8U,
          .is_last = (place & 1U) == 0};
      return protocol == udp ? read_fragment(payload, fragment, packet, pieces) : Datagram{};
    }
  }
  return protocol == udp ? read_udp(payload, destination, packet) : Datagram{};
}

}  // namespace

class DatagramFinder::Fragments {
 public:
  Pieces pieces;
};

DatagramFinder::DatagramFinder() : fragments_(std::make_unique<Fragments>()) {}

DatagramFinder::~DatagramFinder() = default;

Datagram DatagramFinder::find(const CapturedPacket& packet) {
  Pieces& pieces = fragments_->pieces;
  ++pieces.packets;
  const LinkPayload carried = link_payload(packet.interface->link_type, packet.bytes);
  if (carried.kind == LinkPayload::Kind::ipv4) [[likely]] {
    return read_ipv4(carried.bytes, packet, pieces);
  }
  switch (carried.kind) {
    case LinkPayload::Kind::ipv6:
      return read_ipv6(carried.bytes, packet, pieces);
    case LinkPayload::Kind::too_short:
      return ends_early(packet);
    case LinkPayload::Kind::unknown_link:
      return {.kind = Datagram::Kind::unknown_link};
    default:
      return {};
  }
}

std::uint64_t DatagramFinder::incomplete() const noexcept {
  return fragments_->pieces.reassembler.incomplete();
}

}  // namespace tapeline::feeds
