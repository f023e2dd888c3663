#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tapeline/engine/progress.hpp>

#include "engine/plan/plan.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::engine {

/// The ports of a streaming merge that has captures: one for each stream and each other input.
struct StreamPorts {
  feeds::CaptureMergeSetup setup;     ///< But for its options and its merge.
  std::vector<std::uint32_t> inputs;  ///< By port.
};

/// Reads a second copy of the captures, because a merge must know its ports before it starts.
/// `readers` are those of the plan's ports.
[[nodiscard]] StreamPorts find_stream_ports(
    const Plan& plan, std::span<const std::unique_ptr<feeds::InputReader<Trade>>> readers,
    const feeds::TradeSchema& schema, Progress& progress);

/// The same for a merge of these captures alone, which have been read to their end.
[[nodiscard]] StreamPorts stream_ports_of(const feeds::CaptureFeed& captures);

}  // namespace tapeline::engine
