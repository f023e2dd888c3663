#include "feeds/wire/capture/packet_encoding.hpp"

#include <array>
#include <concepts>
#include <string_view>

#include "feeds/wire/capture/tick_scale.hpp"

namespace tapeline::feeds {
namespace {

// A header is written before its packets are known, so it allows for any that can be read.
constexpr std::uint32_t written_snap_length = largest_packet;

template <std::integral... Fields>
std::string little_endian(Fields... fields) {
  std::array<char, (sizeof(Fields) + ...)> bytes{};
  char* out = bytes.data();
  ((out = wire::put_little(out, fields)), ...);
  return {bytes.data(), out};
}

std::string option(std::uint16_t code, std::string_view value) {
  std::string bytes = little_endian(code, static_cast<std::uint16_t>(value.size()));
  bytes += value;
  bytes.resize(pcapng::padded(bytes.size()));
  return bytes;
}

std::string block(std::uint32_t type, const std::string& body) {
  const auto length = static_cast<std::uint32_t>(pcapng::smallest_block + body.size());
  return little_endian(type, length) + body + little_endian(length);
}

}  // namespace

std::string pcap_file_header(std::uint16_t link_type) {
  constexpr std::uint16_t major = 2;
  constexpr std::uint16_t minor = 4;
  constexpr std::uint64_t reserved = 0;
  return little_endian(pcap::nanosecond_magic, major, minor, reserved, written_snap_length,
                       std::uint32_t{link_type});
}

std::string pcapng_section_header() {
  constexpr std::uint16_t major = 1;
  constexpr std::uint16_t minor = 0;
  constexpr std::int64_t unknown_length = -1;
  return block(pcapng::section_header,
               little_endian(pcapng::byte_order_magic, major, minor, unknown_length));
}

std::string pcapng_interface_block(const Interface& interface) {
  constexpr std::uint16_t reserved = 0;
  std::string body = little_endian(interface.link_type, reserved, written_snap_length);
  if (!interface.name.empty()) {
    body += option(pcapng::if_name, interface.name);
  }
  body += option(pcapng::if_tsresol, little_endian(TickScale::nanoseconds));
  body += option(pcapng::end_of_options, "");
  return block(pcapng::interface_description, body);
}

}  // namespace tapeline::feeds
