#pragma once

// A merge under the streaming rules in which each stream of some captures is a port. One reader
// feeds all those ports, and holds run on the captures' clock, so it is all one node of a graph.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <tapeline/core/detail/junction.hpp>
#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/operator.hpp>

#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {

/// When a trade came in, as far as is known.
[[nodiscard]] constexpr std::int64_t arrival_of(const Trade& trade) noexcept {
  return trade.knows(TradeField::ts_recv) ? trade.ts_recv : trade.ts_event;
}

struct CaptureMergeSetup {
  struct Port {
    /// For an input that is no capture. Under a hold, its trades come in at their own times.
    InputReader<Trade>* reader = nullptr;
    /// For a stream: how many trades it has, after which the port closes.
    std::optional<std::uint64_t> trades{};
    /// Its records of stream_end.hpp, which are otherwise known only once all have been read.
    std::vector<Trade> ends{};
  };

  DecodedFeed* captures = nullptr;
  std::vector<Port> ports{};
  /// By stream, from an earlier reading of the captures.
  std::vector<std::size_t> port_of_stream{};
  /// If they could not be read twice: the one port of all their streams.
  std::optional<std::size_t> shared_port{};
  std::int64_t Trade::* key = &Trade::ts_event;
  bool orders_advance_ports = false;
  MergeOptions options{};  ///< Those of `merge`, with a window for each port.
  std::unique_ptr<detail::Junction<Trade>> merge{};
};

/// Beside a merge's counters: trades that left because a quiet stream had filled the buffer.
inline constexpr std::string_view forced_by_quiet_stream = "forced_by_quiet_stream";

/// The readers must outlive it.
[[nodiscard]] std::unique_ptr<Source<Trade>> make_capture_merge(CaptureMergeSetup setup);

}  // namespace tapeline::feeds
