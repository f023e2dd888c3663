#pragma once

#include <cstddef>
#include <string_view>

#include "feeds/wire/capture/datagrams.hpp"

namespace tapeline::feeds {

/// By how much a UDP checksum is off, modulo 65,535: 0 if it holds.
/// `addresses` are the source and the destination as the IP header has them, and `datagram` is all
/// of a UDP header and its payload. Its checksum must not be 0.
[[nodiscard]] std::uint16_t udp_error(std::string_view addresses,
                                      std::string_view datagram) noexcept;

/// For a whole Ethernet frame that has room for an FCS after its IP packet.
[[nodiscard]] Checksum check_fcs(std::string_view frame) noexcept;

inline constexpr std::size_t fcs_size = 4;

/// Few captures say whether they keep the FCS, so any frame that has room for one is checked.
[[nodiscard]] inline bool may_end_in_fcs(std::string_view frame,
                                         std::size_t bytes_after_ip) noexcept {
  constexpr std::size_t shortest_frame = 64;
  return bytes_after_ip >= fcs_size && frame.size() >= shortest_frame;
}

}  // namespace tapeline::feeds
