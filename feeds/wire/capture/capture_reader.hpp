#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "feeds/io/bytes/byte_window.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/io/input/file_format.hpp"
#include "feeds/io/input/record_reader.hpp"

namespace tapeline::feeds {

/// The most bytes that a packet may hold, as in tcpdump and Wireshark. More is taken for damage.
inline constexpr std::uint32_t largest_packet = 262'144;

/// What packets were captured on.
struct Interface {
  std::uint16_t link_type = 0;  ///< A LINKTYPE_ number.
  std::uint32_t snap_length = 0;
  std::string name{};
};

struct CapturedPacket {
  std::int64_t time = 0;  ///< Nanoseconds since 1970 UTC, before any clock_offset.
  bool timed = true;      ///< If not, `time` is its predecessor's, or 0.
  std::uint32_t wire_size = 0;
  std::string_view bytes{};
  const Interface* interface = nullptr;  ///< It lives as long as the reader.
  std::uint64_t offset = 0;              ///< Of its record, in the decompressed input.
};

/// The packets of a pcap or pcapng file, in the order they were written. Their bytes are valid
/// until the next read. Damage and an early end go to the input's findings.
class CaptureReader : public RecordReader<CapturedPacket> {
 public:
  /// "pcap" or "pcapng", with the resolution and link types that it has met so far.
  [[nodiscard]] virtual std::string description() const = 0;
  /// What it has passed over so far, such as "comments and interface statistics", or nothing.
  [[nodiscard]] virtual std::string passed_over() const = 0;
};

/// "Ethernet", or "link type 253" for one that DatagramFinder cannot read.
[[nodiscard]] std::string link_type_name(std::uint16_t link_type);

[[nodiscard]] Likeness recognise_capture(std::string_view head);
/// `bytes` must begin with what recognise_capture() accepts. Both must outlive the reader.
[[nodiscard]] std::unique_ptr<CaptureReader> open_capture(FeedInput& input, ByteWindow& bytes);

}  // namespace tapeline::feeds
