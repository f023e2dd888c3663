#pragma once

// What each of several holds would do to one recording. It is decoded once, and the real merge is
// run on it for each, so a trial cannot disagree with a run.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include <tapeline/core/histogram.hpp>
#include <tapeline/feeds/workers.hpp>

#include "engine/surveys/recording.hpp"
#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::feeds {

struct HoldOutcome {
  struct Part {
    std::uint64_t late = 0;
    Histogram delay{};  ///< From receipt until it left, for every trade.
  };

  Part all{};
  std::vector<Part> feeds{};
  std::uint64_t forced = 0;
};

/// The setups have no reader of their own. `feeds` has the feed of each instrument, from 0. A trial
/// is given up once more than `most_late` trades were late, and its outcome then covers only some.
[[nodiscard]] std::vector<HoldOutcome> try_holds(
    Recording& recording, std::vector<CaptureMergeSetup> setups, std::span<const std::size_t> feeds,
    Workers& workers, std::uint64_t most_late = std::numeric_limits<std::uint64_t>::max());

/// Trades in the order of their receive times, as one stream that makes no promises. The sorter
/// must outlive it.
[[nodiscard]] std::unique_ptr<DecodedFeed> as_received(Sorter<Trade>& by_receive_time);

}  // namespace tapeline::feeds
