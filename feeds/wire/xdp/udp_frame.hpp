#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/wire/capture/checksums.hpp"

namespace tapeline::feeds {

/// An Ethernet frame that an XdpFilter has passed: IPv4 with no options, and then UDP.
class UdpFrame {
 public:
  explicit UdpFrame(std::string_view bytes) noexcept : bytes_(bytes) {}

  /// The host above the port.
  [[nodiscard]] std::uint64_t destination() const noexcept {
    return (std::uint64_t{wire::big<std::uint32_t>(bytes_, addresses_at + 4)} << 16U) |
           wire::big<std::uint16_t>(bytes_, udp_at + 2);
  }

  /// Empty if the kernel would have dropped it, for its lengths or its checksums.
  [[nodiscard]] std::optional<std::string_view> payload() const noexcept {
    const std::size_t ip_end = ip_at + wire::big<std::uint16_t>(bytes_, ip_at + 2);
    const std::size_t size = wire::big<std::uint16_t>(bytes_, udp_at + 4);
    if (size < udp_header_size || udp_at + size > ip_end || ip_end > bytes_.size() ||
        sum_of(ip_at, udp_at) % 0xffff != 0 || !has_sound_checksum(size)) [[unlikely]] {
      return std::nullopt;
    }
    return bytes_.substr(udp_at + udp_header_size, size - udp_header_size);
  }

 private:
  static constexpr std::size_t ip_at = 14;
  static constexpr std::size_t addresses_at = 26;
  static constexpr std::size_t udp_at = 34;
  static constexpr std::size_t udp_header_size = 8;

  [[nodiscard]] std::uint64_t sum_of(std::size_t from, std::size_t to) const noexcept {
    std::uint64_t sum = 0;
    for (; from < to; from += sizeof(std::uint32_t)) {
      sum += wire::big<std::uint32_t>(bytes_, from);
    }
    return sum;
  }

  // A sender on this host leaves the sum of the pseudo-header for a card to finish, and a virtual
  // interface never does.
  [[nodiscard]] bool has_sound_checksum(std::size_t size) const noexcept {
    constexpr std::uint64_t udp_protocol = 17;
    const auto given = wire::big<std::uint16_t>(bytes_, udp_at + 6);
    return given == 0 ||
           udp_error(bytes_.substr(addresses_at, 8), bytes_.substr(udp_at, size)) == 0 ||
           (sum_of(addresses_at, udp_at) + udp_protocol + size) % 0xffff == given % 0xffffU;
  }

  std::string_view bytes_;
};

}  // namespace tapeline::feeds
