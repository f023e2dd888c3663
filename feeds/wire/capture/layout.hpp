#pragma once

// The numbers that the readers and the writer of captures share.

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {

inline constexpr std::uint32_t nanoseconds_per_second = 1'000'000'000;

inline constexpr std::size_t ipv4_header_size = 20;
inline constexpr std::size_t ipv6_header_size = 40;
inline constexpr std::size_t udp_header_size = 8;

/// The fields of a header or block, in the byte order of the machine that wrote it.
struct OrderedBytes {
  template <std::integral T>
  [[nodiscard]] T at(std::size_t offset) const noexcept {
    return wire::load<T>(&bytes[offset], order);
  }

  std::string_view bytes;
  std::endian order;
};

namespace pcap {

inline constexpr std::uint32_t nanosecond_magic = 0xa1b23c4d;
inline constexpr std::uint32_t kuznetzov_magic = 0xa1b2cd34;

inline constexpr std::size_t file_header_size = 24;
inline constexpr std::size_t record_header_size = 16;
inline constexpr std::size_t kuznetzov_record_header_size = 24;

}  // namespace pcap

namespace pcapng {

inline constexpr std::uint32_t byte_order_magic = 0x1a2b3c4d;

inline constexpr std::uint32_t section_header = 0x0a0d0d0a;
inline constexpr std::uint32_t interface_description = 1;
inline constexpr std::uint32_t obsolete_packet = 2;
inline constexpr std::uint32_t simple_packet = 3;
inline constexpr std::uint32_t name_resolution = 4;
inline constexpr std::uint32_t interface_statistics = 5;
inline constexpr std::uint32_t enhanced_packet = 6;

inline constexpr std::uint16_t end_of_options = 0;
inline constexpr std::uint16_t comment = 1;
inline constexpr std::uint16_t if_name = 2;
inline constexpr std::uint16_t if_tsresol = 9;
inline constexpr std::uint16_t if_fcslen = 13;
inline constexpr std::uint16_t if_tsoffset = 14;

/// A block's type, and its length at both ends.
inline constexpr std::size_t smallest_block = 12;
inline constexpr std::size_t smallest_section_header = 28;
/// Where the frame begins in an enhanced or obsolete packet block.
inline constexpr std::size_t packet_header_size = 28;
inline constexpr std::size_t trailer_size = 4;
/// A block is held whole so that its second length can be checked, so this bounds memory.
inline constexpr std::size_t largest_block = std::size_t{16} << 20U;

[[nodiscard]] constexpr std::size_t padded(std::size_t size) noexcept {
  return (size + 3) & ~std::size_t{3};
}

}  // namespace pcapng
}  // namespace tapeline::feeds
