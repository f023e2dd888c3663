#include "feeds/wire/capture/datagrams.hpp"

#include <array>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/wire/capture/checksums.hpp"
#include "feeds/wire/capture/fragments.hpp"
#include "feeds/wire/capture/layout.hpp"
#include "feeds/wire/capture/link_layer.hpp"
#include "feeds/wire/capture/tunnels.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_nested_tunnels = 2;

// IP protocol numbers.
constexpr std::uint8_t hop_by_hop_options = 0;
constexpr std::uint8_t udp = 17;
constexpr std::uint8_t routing_header = 43;
constexpr std::uint8_t fragment_header = 44;
constexpr std::uint8_t gre = 47;
constexpr std::uint8_t authentication_header = 51;
constexpr std::uint8_t destination_options = 60;

/// What follows the IP headers, and what they say of it.
struct IpPayload {
  std::string_view at_hand;  ///< It may stop short, or run on into padding and trailers.
  std::size_t declared = 0;
  std::uint8_t protocol = 0;
  std::string_view addresses{};  ///< The source and the destination, as the header has them.
};

/// Counts the packets of a capture, and holds the fragments among them.
struct Pieces {
  /// One for each depth of tunnel, since the inner fragments lie in the outer one's buffers.
  std::array<Reassembler, most_nested_tunnels + 1> reassemblers;
  std::uint64_t packets = 0;
};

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

/// Reads one packet's headers from the outside in, and fills in a datagram as it goes.
// NOLINTBEGIN(misc-no-recursion): a tunnel holds a packet, down to most_nested_tunnels
class Dissector {
 public:
  Dissector(const CapturedPacket& packet, Pieces& pieces, Datagram& found) noexcept
      : packet_(&packet), pieces_(&pieces), found_(&found) {}

  [[gnu::always_inline]] void read_link(const LinkPayload& carried) {
    if (carried.kind == LinkPayload::Kind::ipv4) [[likely]] {
      read_ipv4(carried);
    } else if (carried.kind == LinkPayload::Kind::ipv6) {
      read_ipv6(carried);
    } else if (carried.kind == LinkPayload::Kind::too_short) {
      ends_early();
    } else if (carried.kind == LinkPayload::Kind::unknown_link) {
      found_->kind = Datagram::Kind::unknown_link;
    } else {
      found_->protocol = carried.ether_type;
    }
  }

 private:
  [[nodiscard]] bool is_cut() const noexcept { return packet_->bytes.size() < packet_->wire_size; }

  [[gnu::cold]] void malformed(std::string_view fault) noexcept {
    found_->kind = Datagram::Kind::malformed;
    found_->fault = fault;
  }

  [[gnu::cold]] void ends_early() noexcept {
    if (is_cut()) {
      malformed(Datagram::cut_by_snap_length);
    } else {
      malformed(depth_ > 0 ? "the mirror that sent the packet through a tunnel truncated it"
                           : "the packet is shorter than its headers say");
    }
  }

  /// An IP length of 0 is left by segmentation offload and jumbograms, and stands for all there is.
  [[nodiscard]] std::size_t ip_size(std::size_t declared, std::string_view ip) const noexcept {
    if (declared != 0) [[likely]] {
      return declared;
    }
    return ip.size() + (is_cut() ? packet_->wire_size - packet_->bytes.size() : 0);
  }

  [[gnu::always_inline]] void read_fcs(std::string_view frame, const IpPayload& ip) noexcept {
    if (ip.at_hand.size() > ip.declared && may_end_in_fcs(frame, ip.at_hand.size() - ip.declared) &&
        !is_cut()) {
      found_->fcs = check_fcs(frame);
    }
  }

  [[gnu::always_inline]] void read_ipv4(const LinkPayload& carried) {
    const std::string_view ip = carried.bytes;
    if (ip.size() < ipv4_header_size) [[unlikely]] {
      return ends_early();
    }
    const auto protocol = wire::big<std::uint8_t>(ip, 9);
    if (protocol != udp && protocol != gre) {
      found_->protocol = protocol;
      return;
    }
    const auto first = wire::big<std::uint8_t>(ip, 0);
    const std::size_t header_size = (first & 0x0fU) * 4;
    const std::size_t size = ip_size(wire::big<std::uint16_t>(ip, 2), ip);
    if (first >> 4U != 4 || header_size < ipv4_header_size || size < header_size) [[unlikely]] {
      return malformed("the IPv4 header has an impossible version or length");
    }
    if (ip.size() < header_size) [[unlikely]] {
      return ends_early();
    }
    const IpPayload payload{{ip.data() + header_size, ip.size() - header_size},
                            size - header_size,
                            protocol,
                            {ip.data() + 12, 8}};
    const auto source = wire::big<std::uint32_t>(ip, 12);
    found_->source = source;
    found_->destination = Address::ipv4(wire::big<std::uint32_t>(ip, 16), 0);
    read_fcs(carried.frame, payload);
    const auto place = wire::big<std::uint16_t>(ip, 6);
    if ((place & 0x3fffU) == 0) [[likely]] {
      return read_whole(payload);
    }
    read_fragment(payload, {.key = {Address::ipv4(source, 0), found_->destination,
                                    wire::big<std::uint16_t>(ip, 4), protocol},
                            .offset = (place & 0x1fffU) * Fragment::unit,
                            .is_last = (place & 0x2000U) == 0});
  }

  [[gnu::noinline]] void read_ipv6(LinkPayload carried) {
    const std::string_view ip = carried.bytes;
    if (ip.size() < ipv6_header_size) {
      return ends_early();
    }
    if (wire::big<std::uint8_t>(ip, 0) >> 4U != 6) {
      return malformed("the IPv6 header has the wrong version");
    }
    IpPayload payload{.at_hand = ip.substr(ipv6_header_size),
                      .protocol = wire::big<std::uint8_t>(ip, 6),
                      .addresses = ip.substr(8, 32)};
    payload.declared = ip_size(wire::big<std::uint16_t>(ip, 4), payload.at_hand);
    unsigned place = 0;
    std::uint32_t id = 0;
    while (place == 0 && is_extension(payload.protocol)) {
      const std::string_view header = payload.at_hand;
      const std::size_t size = extension_size(
          payload.protocol, header.size() < 2 ? 0 : wire::big<std::uint8_t>(header, 1));
      if (size > header.size()) {
        return ends_early();
      }
      if (size > payload.declared) {
        return malformed("an IPv6 extension header runs past the IP length");
      }
      if (payload.protocol == fragment_header) {
        place = wire::big<std::uint16_t>(header, 2) & 0xfff9U;
        id = wire::big<std::uint32_t>(header, 4);
      }
      payload = {header.substr(size), payload.declared - size, wire::big<std::uint8_t>(header, 0),
                 payload.addresses};
    }
    if (payload.protocol != udp && payload.protocol != gre) {
      found_->protocol = payload.protocol;
      return;
    }
    const Address source = ipv6_host(ip, 8);
    // The carry goes round, as it does in a checksum.
    found_->source = source.high + source.low + (source.high + source.low < source.low ? 1 : 0);
    found_->destination = ipv6_host(ip, 24);
    read_fcs(carried.frame, payload);
    if (place == 0) {
      return read_whole(payload);
    }
    read_fragment(payload, {.key = {source, found_->destination, id, payload.protocol},
                            .offset = place & 0xfff8U,
                            .is_last = (place & 1U) == 0});
  }

  /// `fragment` has all but its bytes and its FCS.
  [[gnu::noinline]] void read_fragment(IpPayload ip, Fragment fragment) {
    if (ip.protocol == udp && fragment.offset == 0 && ip.at_hand.size() >= 4) {
      found_->destination.port = wire::big<std::uint16_t>(ip.at_hand, 2);
    }
    if (ip.declared > ip.at_hand.size()) {
      return ends_early();
    }
    fragment.bytes = ip.at_hand.substr(0, ip.declared);
    fragment.fcs = found_->fcs;
    if (!fragment.is_possible()) {
      return malformed("an IP fragment has an impossible size or offset");
    }
    const auto [whole, port, fcs] =
        pieces_->reassemblers[depth_].add(fragment, {packet_->time, pieces_->packets});
    if (whole) {
      found_->fcs = fcs;
      return read_whole({*whole, whole->size(), ip.protocol, ip.addresses});
    }
    found_->kind = Datagram::Kind::fragment;
    found_->destination.port = port;
    if (ip.protocol == gre) {
      found_->destination = {};  // The one that matters is inside.
    }
  }

  [[gnu::always_inline]] void read_whole(const IpPayload& ip) {
    if (ip.protocol == udp) [[likely]] {
      read_udp(ip);
    } else {
      read_tunnel(gre_payload(ip.at_hand.substr(0, ip.declared)));
    }
  }

  [[gnu::always_inline]] void read_udp(const IpPayload& ip) {
    if (ip.declared < udp_header_size) [[unlikely]] {
      return malformed("the IP length leaves no room for a UDP header");
    }
    std::uint16_t& port = found_->destination.port;
    if (ip.at_hand.size() < udp_header_size) [[unlikely]] {
      port = ip.at_hand.size() < 4 ? 0 : wire::big<std::uint16_t>(ip.at_hand, 2);
      return ends_early();
    }
    port = wire::big<std::uint16_t>(ip.at_hand, 2);
    const std::size_t length = wire::big<std::uint16_t>(ip.at_hand, 4);
    const std::size_t size = length == 0 ? ip.declared : length;
    if (size < udp_header_size || size > ip.declared) [[unlikely]] {
      return malformed("the UDP length does not fit the IP length");
    }
    const std::string_view datagram = ip.at_hand.substr(0, size);
    std::string_view payload = datagram;
    payload.remove_prefix(udp_header_size);
    if (wire::big<std::uint16_t>(datagram, 6) != 0 && datagram.size() == size) {
      found_->udp_error = udp_error(ip.addresses, datagram);
      found_->udp_checksum = found_->udp_error == 0 ? Checksum::holds : Checksum::fails;
    }
    if (is_vxlan(port, payload)) [[unlikely]] {
      return read_tunnel(vxlan_payload(payload));
    }
    if (datagram.size() < size) [[unlikely]] {
      return ends_early();
    }
    found_->kind = Datagram::Kind::udp;
    found_->payload = payload;
  }

  /// The outer checksums cover the inner packet too, so they stand unless it has its own.
  [[gnu::noinline]] void read_tunnel(LinkPayload carried) {
    found_->destination = {};
    if (++depth_ > most_nested_tunnels) {
      return malformed("the packet is inside more than two tunnels");
    }
    read_link(carried);
  }

  const CapturedPacket* packet_;
  Pieces* pieces_;
  Datagram* found_;
  std::size_t depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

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
  Datagram found;
  Dissector(packet, pieces, found)
      .read_link(link_payload(packet.interface->link_type, packet.bytes));
  return found;
}

void DatagramFinder::pass_over(std::size_t packets) noexcept {
  fragments_->pieces.packets += packets;
}

std::uint64_t DatagramFinder::incomplete() const noexcept {
  std::uint64_t count = 0;
  for (const Reassembler& reassembler : fragments_->pieces.reassemblers) {
    count += reassembler.incomplete();
  }
  return count;
}

}  // namespace tapeline::feeds
