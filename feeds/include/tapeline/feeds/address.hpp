#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// Where a datagram was sent. Addresses sort by host and then by port, as numbers.
struct Address {
  /// `host` is in the processor's byte order.
  [[nodiscard]] static constexpr Address ipv4(std::uint32_t host, std::uint16_t port) noexcept {
    return {.high = 0, .low = ipv4_prefix | host, .port = port};
  }
  /// "233.54.12.111:26477" or "[ff02::1]:26477".
  [[nodiscard]] static std::optional<Address> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] constexpr bool is_ipv4() const noexcept {
    return high == 0 && (low >> 32U) == (ipv4_prefix >> 32U);
  }
  [[nodiscard]] constexpr bool is_multicast() const noexcept {
    return is_ipv4() ? ((low >> 28U) & 0xfU) == 0xeU : (high >> 56U) == 0xffU;
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in a defaulted comparison
  friend constexpr auto operator<=>(const Address&, const Address&) = default;

  static constexpr std::uint64_t ipv4_prefix = std::uint64_t{0xffff} << 32U;

  /// The two halves of an IPv6 address, into which an IPv4 one is mapped.
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  std::uint16_t port = 0;
};

}  // namespace tapeline::feeds
