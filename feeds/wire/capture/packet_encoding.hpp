#pragma once

// Packets as the little-endian records of either format. In both, a record has the wire length and
// then the frame, which is just what a packet's Row::text() is.

#include <cstddef>
#include <cstdint>
#include <string>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/input/row.hpp"
#include "feeds/wire/capture/capture_reader.hpp"
#include "feeds/wire/capture/layout.hpp"

namespace tapeline::feeds {

inline constexpr std::uint32_t wire_length_size = 4;
/// The most that either format adds to a row's text.
inline constexpr std::size_t longest_packet_wrapping = 32;

[[nodiscard]] std::string pcap_file_header(std::uint16_t link_type);
[[nodiscard]] std::string pcapng_section_header();
[[nodiscard]] std::string pcapng_interface_block(const Interface& interface);

/// Each returns the end of what it wrote.
[[gnu::always_inline]] inline char* put_pcap_record(char* out, const Row& row) noexcept {
  const auto time = static_cast<std::uint64_t>(row.key);
  out = wire::put_little(out, static_cast<std::uint32_t>(time / nanoseconds_per_second));
  out = wire::put_little(out, static_cast<std::uint32_t>(time % nanoseconds_per_second));
  out = wire::put_little(out, row.size - wire_length_size);
  return put_text(out, row.text());
}

[[gnu::always_inline]] inline char* put_pcapng_block(char* out, const Row& row,
                                                     std::uint32_t interface) noexcept {
  const auto time = static_cast<std::uint64_t>(row.key);
  const std::uint32_t captured = row.size - wire_length_size;
  const auto length = static_cast<std::uint32_t>(pcapng::packet_header_size +
                                                 pcapng::padded(captured) + pcapng::trailer_size);
  char* const trailer = out + length - pcapng::trailer_size;
  wire::put_little(trailer - 4, std::uint32_t{0});  // What the frame leaves of this is its padding.
  out = wire::put_little(out, pcapng::enhanced_packet);
  out = wire::put_little(out, length);
  out = wire::put_little(out, interface);
  out = wire::put_little(out, static_cast<std::uint32_t>(time >> 32U));
  out = wire::put_little(out, static_cast<std::uint32_t>(time));
  out = wire::put_little(out, captured);
  put_text(out, row.text());
  return wire::put_little(trailer, length);
}

}  // namespace tapeline::feeds
