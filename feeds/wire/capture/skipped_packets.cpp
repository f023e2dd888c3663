#include "feeds/wire/capture/skipped_packets.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tapeline::feeds {
namespace {

auto commonest(const auto& counts) {
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

std::string protocol_name(std::uint16_t protocol) {
  switch (protocol) {
    case 1:
      return "ICMP";
    case 2:
      return "IGMP";
    case 6:
      return "TCP";
    case 50:
      return "IPsec";
    case 0x0806:
      return "ARP";
    case 0x8847:
    case 0x8848:
      return "MPLS";
    case 0x88e5:
      return "MACsec";
    default:
      return protocol < 0x100 ? fmt::format("IP protocol {}", protocol)
                              : fmt::format("EtherType {:#06x}", protocol);
  }
}

}  // namespace

void SkippedPackets::add(const DissectedPacket& packet) {
  const Datagram& datagram = packet.datagram;
  if (datagram.kind == Datagram::Kind::malformed) {
    ++faults_[datagram.fault];
    snap_length_ = packet.interface->snap_length;
  } else if (datagram.kind == Datagram::Kind::unknown_link) {
    ++unknown_links_[packet.interface->link_type];
  } else if (datagram.kind == Datagram::Kind::other && datagram.protocol != 0) {
    ++other_protocols_[datagram.protocol];
  }
}

std::string SkippedPackets::explanation(std::uint64_t packets) const {
  if (!faults_.empty()) {
    const auto [fault, count] = commonest(faults_);
    if (fault == Datagram::cut_by_snap_length) {
      return fmt::format(
          " The capture's snap length of {} bytes cut {} of them short. Capture whole packets, as "
          "with tcpdump -s 0.",
          snap_length_, count);
    }
    return fmt::format(" In {} of them, {}.", count, fault);
  }
  if (!unknown_links_.empty()) {
    const auto [link_type, count] = commonest(unknown_links_);
    return fmt::format(" Link type {} cannot be read, and {} of them have it. Capture on Ethernet.",
                       link_type, count);
  }
  if (!other_protocols_.empty()) {
    const auto [protocol, count] = commonest(other_protocols_);
    if (2 * count >= packets) {
      return fmt::format(" Its traffic is mostly {}, and feeds are read from UDP.",
                         protocol_name(protocol));
    }
  }
  return {};
}

}  // namespace tapeline::feeds
