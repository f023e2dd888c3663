#pragma once

#include <cstdint>
#include <span>

#include <tapeline/feeds/protocol.hpp>
#include <tapeline/feeds/stream_report.hpp>

namespace tapeline::feeds {

/// Sees the traffic of one captured stream, and changes nothing.
///
/// Threads: one at a time, which may be any. Other streams' watchers are called beside it.
class StreamWatcher {
 public:
  StreamWatcher() = default;
  StreamWatcher(const StreamWatcher&) = delete;
  StreamWatcher& operator=(const StreamWatcher&) = delete;
  virtual ~StreamWatcher() = default;

  /// Comes before the line's packets, and again for each further file that has its address.
  virtual void on_line(const Address& line) = 0;
  /// Every well-formed packet of a line, before the arbiter judges it.
  virtual void on_packet(const Address& line, const Frame& frame, const Arrival& arrival) = 0;
  /// Messages that have been decoded. `event_times` is empty if the packet has a send time or its
  /// feed is in doubt. Otherwise it has each message's time, or OutletBase::no_progress.
  virtual void on_messages(const Delivery& delivery, std::span<const std::int64_t> event_times) = 0;
  virtual void on_gap(const Gap& gap, const Arrival& revealed_by) = 0;
};

}  // namespace tapeline::feeds
