#pragma once

// The tunnels in which switches and clouds send mirrored traffic to the host that captures it.

#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/wire/capture/link_layer.hpp"

namespace tapeline::feeds {

/// What is inside a GRE header: ERSPAN of type I, II or III, an Ethernet frame, or IP.
[[nodiscard]] LinkPayload gre_payload(std::string_view gre) noexcept;

/// Whether a UDP payload is VXLAN's, on its registered port or on Linux's. No feed begins so.
[[nodiscard]] inline bool is_vxlan(std::uint16_t port, std::string_view payload) noexcept {
  return (port == 4789 || port == 8472) && payload.size() >= 4 &&
         wire::big<std::uint32_t>(payload, 0) == 0x0800'0000;
}
[[nodiscard]] LinkPayload vxlan_payload(std::string_view payload) noexcept;

}  // namespace tapeline::feeds
