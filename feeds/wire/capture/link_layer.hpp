#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/wire/capture/link_types.hpp"

namespace tapeline::feeds {

/// What a frame carries, once its link's header and any VLAN tags and timestamp are off.
struct LinkPayload {
  enum class Kind : std::uint8_t { ipv4, ipv6, other, too_short, unknown_link };

  Kind kind = Kind::other;
  std::string_view bytes{};
  std::string_view frame{};      ///< All of it, if it is Ethernet.
  std::uint16_t ether_type = 0;  ///< For `other`.
};

namespace link_layer {

/// The size of a tag that is followed by another EtherType, or 0 if `type` begins no such tag.
[[nodiscard]] inline std::size_t tag_size(std::uint16_t type, std::string_view rest) noexcept {
  if (type == 0x8100 || type == 0x88a8 || type == 0x9100) {
    return 2;
  }
  if (type != 0xd28b) {
    return 0;
  }
  // Arista's header has a subtype, of which 1 is a timestamp, and then a version that gives its
  // width as 64 or 48 bits. The version's other digits are the timescale and the hardware.
  constexpr std::size_t fixed_size = 4;
  if (rest.size() < fixed_size) {
    return fixed_size;
  }
  switch (wire::big<std::uint32_t>(rest, 0) & 0xffff'00f0U) {
    case 0x0001'0010:
      return fixed_size + 8;
    case 0x0001'0020:
      return fixed_size + 6;
    default:
      return 0;
  }
}

/// For a header of `size` bytes that has an EtherType at `type_at`.
[[nodiscard, gnu::always_inline]] inline LinkPayload by_ether_type(std::string_view frame,
                                                                   std::size_t type_at,
                                                                   std::size_t size) noexcept {
  while (frame.size() >= size) {
    const auto type = wire::big<std::uint16_t>(frame, type_at);
    const std::string_view rest(frame.data() + size, frame.size() - size);
    if (type == 0x0800) [[likely]] {
      return {LinkPayload::Kind::ipv4, rest};
    }
    if (type == 0x86dd) {
      return {LinkPayload::Kind::ipv6, rest};
    }
    const std::size_t tag = tag_size(type, rest);
    if (tag == 0) {
      return {.ether_type = type};
    }
    type_at = size + tag;
    size = type_at + sizeof type;
  }
  return {LinkPayload::Kind::too_short};
}

[[nodiscard]] inline LinkPayload by_ip_version(std::string_view frame) noexcept {
  if (frame.empty()) {
    return {LinkPayload::Kind::too_short};
  }
  const bool is_ipv6 = wire::big<std::uint8_t>(frame, 0) >> 4U == 6;
  return {is_ipv6 ? LinkPayload::Kind::ipv6 : LinkPayload::Kind::ipv4, frame};
}

/// The family is in the byte order of the machine that captured it, which need not be the file's.
[[nodiscard]] inline LinkPayload by_address_family(std::string_view frame) noexcept {
  if (frame.size() < 4) {
    return {LinkPayload::Kind::too_short};
  }
  const auto word = wire::little<std::uint32_t>(frame, 0);
  switch (word > 0xffff ? wire::swapped(word) : word) {
    case 2:
      return {LinkPayload::Kind::ipv4, frame.substr(4)};
    case 10:  // Each system has its own number for IPv6.
    case 23:
    case 24:
    case 28:
    case 30:
      return {LinkPayload::Kind::ipv6, frame.substr(4)};
    default:
      return {};
  }
}

}  // namespace link_layer

[[nodiscard, gnu::always_inline]] inline LinkPayload link_payload(std::uint16_t link_type,
                                                                  std::string_view frame) noexcept {
  if (link_type == link_types::ethernet) [[likely]] {
    LinkPayload payload = link_layer::by_ether_type(frame, 12, 14);
    payload.frame = frame;
    return payload;
  }
  switch (link_type) {
    case link_types::cooked:
      return link_layer::by_ether_type(frame, 14, 16);
    case link_types::cooked_v2:
      return link_layer::by_ether_type(frame, 0, 20);
    case link_types::raw_ip:
    case link_types::old_raw_ip:
    case link_types::openbsd_raw_ip:
    case link_types::raw_ipv4:
    case link_types::raw_ipv6:
      return link_layer::by_ip_version(frame);
    case link_types::bsd_null:
    case link_types::bsd_loop:
      return link_layer::by_address_family(frame);
    default:
      return {LinkPayload::Kind::unknown_link};
  }
}

}  // namespace tapeline::feeds
