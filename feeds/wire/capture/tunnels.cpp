#include "feeds/wire/capture/tunnels.hpp"

#include <bit>

namespace tapeline::feeds {
namespace {

constexpr LinkPayload cut_short{LinkPayload::Kind::too_short};

LinkPayload frame_after(std::size_t header_size, std::string_view bytes) noexcept {
  return bytes.size() < header_size ? cut_short
                                    : link_payload(link_types::ethernet, bytes.substr(header_size));
}

LinkPayload erspan_3_payload(std::string_view erspan) noexcept {
  constexpr std::size_t fixed_size = 12;
  constexpr unsigned ip_frame_type = 2;
  if (erspan.size() < fixed_size) {
    return cut_short;
  }
  const unsigned flags = wire::big<std::uint16_t>(erspan, 10);
  const bool has_subheader = (flags & 1U) != 0;
  const std::size_t size = fixed_size + (has_subheader ? 8 : 0);
  if (((flags >> 10U) & 0x1fU) == ip_frame_type && erspan.size() >= size) {
    return link_layer::by_ip_version(erspan.substr(size));
  }
  return frame_after(size, erspan);
}

}  // namespace

LinkPayload gre_payload(std::string_view gre) noexcept {
  // Each of these flags adds a word to the header.
  constexpr unsigned has_checksum = 0x8000;
  constexpr unsigned has_key = 0x2000;
  constexpr unsigned has_sequence = 0x1000;
  if (gre.size() < 4) {
    return cut_short;
  }
  const unsigned flags = wire::big<std::uint16_t>(gre, 0);
  const int optional_words = std::popcount(flags & (has_checksum | has_key | has_sequence));
  const std::size_t size = 4 + 4 * static_cast<std::size_t>(optional_words);
  if (gre.size() < size) {
    return cut_short;
  }
  switch (wire::big<std::uint16_t>(gre, 2)) {
    case 0x88be:  // ERSPAN of type I has neither a sequence number nor the header of type II.
      return frame_after((flags & has_sequence) != 0 ? 8 : 0, gre.substr(size));
    case 0x22eb:
      return erspan_3_payload(gre.substr(size));
    case 0x6558:  // Transparent Ethernet bridging.
      return frame_after(size, gre);
    default:
      return link_layer::by_ether_type(gre, 2, size);
  }
}

LinkPayload vxlan_payload(std::string_view payload) noexcept { return frame_after(8, payload); }

}  // namespace tapeline::feeds
