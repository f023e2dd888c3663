#pragma once

// Captures and frames as bytes, made with none of the code under test.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline::testing {

inline std::string integer(std::uint64_t value, std::size_t width,
                           std::endian order = std::endian::big) {
  std::string bytes(width, '\0');
  for (std::size_t place = 0; place < width; ++place, value >>= 8U) {
    bytes[order == std::endian::big ? width - 1 - place : place] = static_cast<char>(value);
  }
  return bytes;
}

struct Destination {
  std::uint32_t host = 0xe9360c6f;  ///< 233.54.12.111
  std::uint16_t port = 26477;
};

inline std::string udp(std::string_view payload, std::uint16_t port = Destination{}.port) {
  return integer(40000, 2) + integer(port, 2) + integer(8 + payload.size(), 2) + integer(0, 2) +
         std::string(payload);
}

struct Ipv4Header {
  std::uint32_t host = Destination{}.host;
  std::uint8_t protocol = 17;
  std::uint16_t id = 0;
  std::size_t offset = 0;  ///< Of a fragment, in bytes.
  bool more_fragments = false;
  std::string options{};
};

inline std::string ipv4(std::string_view body, const Ipv4Header& header = {}) {
  const std::size_t header_size = 20 + header.options.size();
  return integer(0x40 + header_size / 4, 1) + '\0' + integer(header_size + body.size(), 2) +
         integer(header.id, 2) +
         integer(header.offset / 8 + (header.more_fragments ? 0x2000 : 0), 2) + integer(64, 1) +
         integer(header.protocol, 1) + integer(0, 2) + integer(0x0a000001, 4) +
         integer(header.host, 4) + header.options + std::string(body);
}

/// To ff02::1. `body` begins with any extension headers.
inline std::string ipv6(std::string_view body, std::uint8_t next_header = 17) {
  return integer(0x60000000, 4) + integer(body.size(), 2) + integer(next_header, 1) +
         integer(64, 1) + integer(0xfe80, 2) + integer(1, 14) + integer(0xff02, 2) +
         integer(1, 14) + std::string(body);
}

/// The EtherTypes of a frame: those of any VLAN tags, and then that of its body.
using EtherTypes = std::initializer_list<std::uint16_t>;

inline std::string after_types(EtherTypes types, std::string_view body) {
  std::string bytes;
  for (const std::uint16_t type : types) {
    bytes += (bytes.empty() ? "" : integer(100, 2)) + integer(type, 2);
  }
  return bytes + std::string(body);
}

/// Link type 1.
inline std::string ethernet(std::string_view body, EtherTypes types = {0x0800}) {
  return integer(0x01005e360c6f, 6) + integer(0x020000000001, 6) + after_types(types, body);
}

/// Link type 113.
inline std::string cooked(std::string_view body, EtherTypes types = {0x0800}) {
  return integer(2, 2) + integer(1, 2) + integer(6, 2) + integer(0x0200000000010000, 8) +
         after_types(types, body);
}

/// Link type 276.
inline std::string cooked_v2(std::string_view body, EtherTypes types = {0x0800}) {
  return after_types(types, body)
      .insert(2,
              integer(3, 6) + integer(1, 2) + integer(0x0206, 2) + integer(0x0200000000010000, 8));
}

inline std::string udp_frame(std::string_view payload, Destination to = {}) {
  return ethernet(ipv4(udp(payload, to.port), {.host = to.host}));
}

struct TestPacket {
  std::int64_t time = 0;  ///< Nanoseconds.
  std::string frame;
  std::optional<std::uint32_t> wire_size{};  ///< If it is not the frame's.
};

struct PcapWriter {
  [[nodiscard]] std::string header() const {
    return integer(nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4, 4, order) + integer(2, 2, order) +
           integer(4, 2, order) + integer(0, 8) + integer(snap_length, 4, order) +
           integer(link_type, 4, order);
  }
  [[nodiscard]] std::string record(const TestPacket& packet) const {
    const auto time = static_cast<std::uint64_t>(packet.time);
    return integer(time / 1'000'000'000, 4, order) +
           integer(time % 1'000'000'000 / (nanoseconds ? 1 : 1000), 4, order) +
           integer(packet.frame.size(), 4, order) +
           integer(packet.wire_size.value_or(packet.frame.size()), 4, order) + packet.frame;
  }
  [[nodiscard]] std::string file(const std::vector<TestPacket>& packets) const {
    std::string bytes = header();
    for (const TestPacket& packet : packets) {
      bytes += record(packet);
    }
    return bytes;
  }

  bool nanoseconds = true;
  std::endian order = std::endian::little;
  std::uint32_t link_type = 1;
  std::uint32_t snap_length = 262'144;
};

struct PcapngWriter {
  [[nodiscard]] static std::string padded(std::string_view bytes) {
    return std::string(bytes) + std::string((4 - bytes.size() % 4) % 4, '\0');
  }
  [[nodiscard]] std::string field(std::uint64_t value, std::size_t width = 4) const {
    return integer(value, width, order);
  }
  [[nodiscard]] std::string block(std::uint32_t type, std::string_view body) const {
    const std::string length = field(12 + padded(body).size());
    return field(type) + length + padded(body) + length;
  }
  [[nodiscard]] std::string option(std::uint16_t code, std::string_view value) const {
    return field(code, 2) + field(value.size(), 2) + padded(value);
  }
  [[nodiscard]] std::string resolution(std::uint8_t if_tsresol) const {
    return option(9, field(if_tsresol, 1));
  }

  [[nodiscard]] std::string section() const {
    return block(0x0a0d0d0a, field(0x1a2b3c4d) + field(1, 2) + field(0, 2) + field(~0ULL, 8));
  }
  [[nodiscard]] std::string interface(std::uint16_t link_type = 1, const std::string& options = "",
                                      std::uint32_t snap_length = 0) const {
    return block(1, field(link_type, 2) + field(0, 2) + field(snap_length) + options);
  }
  /// The packet's time is in the interface's ticks.
  [[nodiscard]] std::string packet(const TestPacket& packet, std::uint32_t interface_number = 0,
                                   const std::string& options = "") const {
    const auto ticks = static_cast<std::uint64_t>(packet.time);
    return block(6, field(interface_number) + field(ticks >> 32U) + field(ticks) +
                        field(packet.frame.size()) +
                        field(packet.wire_size.value_or(packet.frame.size())) +
                        padded(packet.frame) + options);
  }
  /// One interface, in nanoseconds.
  [[nodiscard]] std::string file(const std::vector<TestPacket>& packets,
                                 std::uint16_t link_type = 1) const {
    std::string bytes = section() + interface(link_type, resolution(9));
    for (const TestPacket& each : packets) {
      bytes += packet(each);
    }
    return bytes;
  }

  std::endian order = std::endian::little;
};

}  // namespace tapeline::testing
