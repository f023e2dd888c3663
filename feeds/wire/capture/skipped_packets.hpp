#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "feeds/wire/capture/datagram_reader.hpp"

namespace tapeline::feeds {

/// Counts the packets of a capture that gave no UDP datagram, to say why it held no feed.
class SkippedPackets {
 public:
  void add(const DissectedPacket& packet);
  /// Sentences that each begin with a space, for a capture of so many packets. A packet that could
  /// not be read outweighs any other protocol. Empty if it knows of no cause.
  [[nodiscard]] std::string explanation(std::uint64_t packets) const;

 private:
  std::map<std::string_view, std::uint64_t> faults_;
  std::map<std::uint16_t, std::uint64_t> unknown_links_;
  std::map<std::uint16_t, std::uint64_t> other_protocols_;
  std::uint32_t snap_length_ = 0;
};

}  // namespace tapeline::feeds
