#pragma once

#include <span>
#include <string>
#include <vector>

#include <tapeline/feeds/diagnostic.hpp>

#include "feeds/wire/live/live_stream.hpp"

namespace tapeline::feeds {

/// Gives the streams their packets from the raw recordings of earlier runs, so that they have the
/// names, orders and books that those had. It returns a note for each file that cannot be read.
/// Whatever a file lacks shows as a gap, and is recovered like any other.
[[nodiscard]] std::vector<Diagnostic> recall_packets(std::span<const std::string> paths,
                                                     std::span<LiveStream* const> streams);

/// Null unless open_udp_feed() made it.
[[nodiscard]] LiveStream* stream_of(InputReader<Trade>& input) noexcept;

}  // namespace tapeline::feeds
