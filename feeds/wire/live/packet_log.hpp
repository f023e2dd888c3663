#pragma once

#include "feeds/wire/live/datagram_receiver.hpp"

namespace tapeline::feeds {

/// Where one live feed leaves a copy of each datagram, once that has been decoded.
///
/// Threads: the feed's. It must not wait or allocate.
class PacketLog {
 public:
  PacketLog() = default;
  PacketLog(const PacketLog&) = delete;
  PacketLog& operator=(const PacketLog&) = delete;
  virtual ~PacketLog() = default;

  /// `line` is 0 for A and 1 for B.
  virtual void add(std::size_t line, const ReceivedDatagram& datagram) noexcept = 0;
  /// A packet of the feed's own transport that holds messages which were asked for again.
  virtual void add_recovered(const ReceivedDatagram& datagram) noexcept = 0;
  /// How many found no room.
  [[nodiscard]] virtual std::uint64_t dropped() const noexcept = 0;
};

}  // namespace tapeline::feeds
