#pragma once

// Cuts captures down to a time or to some symbols. They are read twice, since only a reading to the
// end shows where the last selected trade is.

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/input/selection.hpp"
#include "feeds/wire/cuts/stream_plan.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::feeds {

struct CutOptions {
  Selection<std::int64_t> selection{};
  std::chrono::nanoseconds gap_wait{};
  bool renumbers = false;
  bool is_pcapng = false;
  Workers* workers = nullptr;
};

/// The first reading, by stream. What it finds wrong goes to the inputs' findings. Throws
/// FeedError, or UsageError if the streams cannot be cut into one file.
[[nodiscard]] std::vector<StreamPlan> plan_cut(std::span<const Capture> captures,
                                               const CutOptions& options);

struct WrittenCut {
  std::uint64_t packets = 0;
  std::vector<Diagnostic> notes{};
};

/// The second reading, of fresh copies of the same captures. Throws FeedError.
[[nodiscard]] WrittenCut write_cut(std::span<const Capture> captures,
                                   std::span<const StreamPlan> plans, const CutOptions& options,
                                   ByteSink& file);

}  // namespace tapeline::feeds
