#pragma once

#include <cstdint>

/// The LINKTYPE_ numbers of the frames in which datagrams can be found.
namespace tapeline::feeds::link_types {

inline constexpr std::uint16_t bsd_null = 0;
inline constexpr std::uint16_t ethernet = 1;
inline constexpr std::uint16_t old_raw_ip = 12;  // A system's own number, which old tools wrote.
inline constexpr std::uint16_t openbsd_raw_ip = 14;
inline constexpr std::uint16_t raw_ip = 101;
inline constexpr std::uint16_t bsd_loop = 108;
inline constexpr std::uint16_t cooked = 113;
inline constexpr std::uint16_t raw_ipv4 = 228;
inline constexpr std::uint16_t raw_ipv6 = 229;
inline constexpr std::uint16_t cooked_v2 = 276;

}  // namespace tapeline::feeds::link_types
